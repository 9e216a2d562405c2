import { basename } from 'node:path/posix';
import type { JobOf } from '../core/schema/job.ts';
import { tryGit } from '../git/git.ts';
import type { Objects } from '../git/objects.ts';
import { entryAt, listPaths, textOf } from '../git/trees.ts';
import { pathsNamedIn } from './named-files.ts';
import { findLoadedSources } from './strength/loaded.ts';

/** A test that imports nothing of the project can still reach it as a program or a server. */
const REACHES_OUT =
  /\b(subprocess|pexpect|runpy|socket|importlib|localhost|environ|getenv)\b|\bos\.(system|popen)|\w:\/\//;
const PYTHON_MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'Pipfile', '*requirements*.txt', 'requirements/*'];

/** Says whether a module that was not found is the project's own, for the Worker to write. */
export async function isOwnModule(objects: Objects, job: JobOf<'prove'>, name: string): Promise<boolean> {
  const { tree, pins, behavior } = job;
  const namers = [behavior, ...pins.map(({ path }) => basename(path))];
  if (namers.some((text) => normalizeName(text).includes(normalizeName(basename(name))))) return true;
  const paths = await listPaths(objects, tree);
  if (paths.some((path) => path.split(/[/.]/).slice(0, -1).includes(name))) return true;
  const declarations = ['-e', '^ *"?name"? *[:=]', '-e', '^module '];
  const lines = await searchManifests(objects, tree, declarations, ['package.json', 'Cargo.toml', 'go.mod']);
  const declared = lines.split('\n').map((line) => /([@\w./-]+)["',\s]*$/.exec(line)?.[1] ?? '');
  const isDeclared = (own: string): boolean =>
    own !== '' && (normalizeName(own) === normalizeName(name) || name.startsWith(`${own}/`));
  return declared.some(isDeclared) || (/^\w+$/.test(name) && isSubjectOfPythonTest(objects, job, name, paths));
}

/**
 * Python imports the project's modules just as it does packages, so a name alone cannot tell them apart. But the behaviour
 * is surely missing if the feature names a function that the test takes from the module, or if the test reaches nothing
 * that the project already has.
 */
async function isSubjectOfPythonTest(
  objects: Objects,
  { tree, pins, behavior, verifier }: JobOf<'prove'>,
  name: string,
  paths: string[],
): Promise<boolean> {
  const read = async (path: string): Promise<string> => textOf(objects, await entryAt(objects, tree, path));
  const imports = new RegExp(`^\\s*(from|import) +${name}\\b`, 'm');
  const tests = new Map<string, string>();
  for (const path of [...pins.map(({ path }) => path), ...pathsNamedIn(verifier.command)]) {
    const text = path.endsWith('.py') ? await read(path) : '';
    if (imports.test(text)) tests.set(path, text);
  }
  if (tests.size === 0) return false;
  const asDependency = ['-iw', '-e', name.replaceAll('_', '[-_]')];
  if (await searchManifests(objects, tree, asDependency, PYTHON_MANIFESTS)) return false;

  const text = [...tests.values()].join('\n');
  const uses = text.match(new RegExp(`\\bfrom +${name}\\b\\S* +import +(\\([^)]*|.*)|\\b${name}\\.\\w+`, 'g')) ?? [];
  const taken = new Set(uses.join(' ').match(/\w+/g));
  // A plain word of the behaviour, such as "given", may be a package's function only by chance.
  const codeWords = behavior.match(/\w+(?=[(`])|\b\w+(_|[a-z][A-Z])\w*/g) ?? [];
  if (codeWords.some((word) => taken.has(word))) return true;
  const conftests = paths.filter((path) => basename(path) === 'conftest.py');
  const loaded = await findLoadedSources([...tests.keys(), ...conftests], async () => paths, read);
  return loaded.length === 0 && !REACHES_OUT.test([text, ...(await Promise.all(conftests.map(read)))].join('\n'));
}

async function searchManifests(objects: Objects, tree: string, patterns: string[], names: string[]): Promise<string> {
  const files = names.map((file) => `:(glob)**/${file}`);
  return (await tryGit(objects.place, ['grep', '-hE', ...patterns, tree, '--', ...files])).stdout;
}

function normalizeName(text: string): string {
  return text.toLowerCase().replace(/[-_ ]/g, '');
}
