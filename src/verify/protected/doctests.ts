import { basename, dirname, join } from 'node:path/posix';
import { CtxdError } from '../../core/errors.ts';
import { kindOf } from '../../files/path-kinds.ts';
import { tryGit } from '../../git/git.ts';
import type { Objects } from '../../git/objects.ts';
import { type Change, entryAt, textOf } from '../../git/trees.ts';
import { decidesHowTestsRun, globMatcher, isVerifierFile } from '../classify.ts';
import { pathsNamedIn } from '../named-files.ts';
import { type Doctest, type Documented, findDocumented } from '../syntax/docs.ts';
import { applyEdits } from '../syntax/nodes.ts';
import { languageOf } from '../syntax/parse.ts';
import { isManifest } from './manifests.ts';

/** These commands check this tree. */
export interface CheckedTree {
  objects: Objects;
  tree: string;
  commands: string[];
}

interface Mention {
  file: string;
  line: string;
}

const HAS_EXAMPLES = />>> |```|~~~/;
const RUNS_PYTHON_DOCTESTS =
  /--(doctest-(modules|plus)|xdoctest)|-m +x?doctest|\b(import|from) +doctest\b|\bdoctest\.\w+\(|doctest_plus/;
const RUNS_CARGO_TESTS = /\bcargo(?: +\+\S+)? +t(?:est)?\b[^;&|\n]*/g;
/** Once Cargo is told which targets to test, it leaves the doctests out. */
const CHOOSES_TARGETS = / --(lib|bins?|tests?|examples?|bench(es)?|all-targets|no-run)(?![\w-])/;

/** Says whether a file may hold doctests beside the product or its docs. */
export function mayHoldDoctests(path: string): boolean {
  return (
    !isVerifierFile(path) &&
    !decidesHowTestsRun(path) &&
    (kindOf(path) === 'prose' || /^(python|rust)$/.test(languageOf(path) ?? ''))
  );
}

/**
 * Puts back the docs whose doctests an edit has changed or removed, or returns null if there are none. Steps that are
 * added at the end change nothing, and neither does a move, with its owner, to one of the `others`.
 */
export async function withOldDoctests(
  path: string,
  old: string,
  text: string,
  others: () => Promise<Doctest[]>,
): Promise<{ text: string; hasStandIns: boolean } | null> {
  if (!mayHoldDoctests(path) || !HAS_EXAMPLES.test(old)) return null;
  const [before, after] = [await findDocumented(path, old), await findDocumented(path, text)];
  const here = after.flatMap(({ doctests }) => doctests);
  const twins = findTwins(before, after);
  const changed = before.filter((each) => !isKeptIn(here, each));
  const hasLeft = ({ name }: Documented): boolean => !after.some((each) => each.name === name);
  const elsewhere = changed.some(hasLeft) ? await others() : [];
  const lost = changed.filter((each) => !hasLeft(each) || !isKeptIn([...here, ...elsewhere], each));
  if (lost.length === 0) return null;
  const edits = lost.flatMap((each) => twins.get(each)?.replaceDocs(each.docs) ?? []);
  const standIns = lost.filter((each) => !twins.has(each)).map(({ docs }, index) => standIn(path, docs, index));
  return { text: applyEdits(text, edits) + standIns.join(''), hasStandIns: standIns.length > 0 };
}

/** Gives the code of `source` the doctests of `from`, and takes none of its code. */
export async function withDoctestsOf(path: string, source: string, from: string): Promise<string> {
  if (!HAS_EXAMPLES.test(source + from)) return source;
  const owners = await findDocumented(path, source);
  const twins = findTwins(owners, await findDocumented(path, from));
  const edits = owners.flatMap((owner) => {
    const { docs = '', doctests = [] } = twins.get(owner) ?? {};
    return JSON.stringify(doctests) === JSON.stringify(owner.doctests) ? [] : owner.replaceDocs(docs);
  });
  return applyEdits(source, edits);
}

/** An example is only a test where something runs it: a command, a script that it names, a runner's settings or a test. */
export async function runsDoctests({ objects, tree, commands }: CheckedTree, path: string): Promise<boolean> {
  const hits = await findMentions(objects, tree);
  const named = commands.flatMap(pathsNamedIn);
  const isTooling = (file: string): boolean =>
    named.includes(file) || decidesHowTestsRun(file) || isManifest(file) || isVerifierFile(file);
  const lines = [...commands, ...hits.flatMap(({ file, line }) => (isTooling(file) ? line : []))].filter(
    (line) => !line.trimStart().startsWith('#'),
  );
  const cargoRuns = lines.flatMap((line) => line.match(RUNS_CARGO_TESTS) ?? []);
  const runsRustdoc = cargoRuns.some((command) => !CHOOSES_TARGETS.test(command));
  if (languageOf(path) === 'python') return lines.some((line) => RUNS_PYTHON_DOCTESTS.test(line));
  if (languageOf(path) === 'rust') return runsRustdoc && isInLibrary(objects, tree, path);

  const name = basename(path);
  const globs = lines.flatMap((line) => [...line.matchAll(/--doctest-glob[= ]\\?['"]?([^\s'"\\]+)/g)]);
  const isIncluded = hits.some(({ file, line }) => file.endsWith('.rs') && /\bdoc/.test(line) && line.includes(name));
  return (
    globMatcher(globs.map(([, glob = '']) => glob))(name) ||
    lines.some((line) => line.includes('doctest') && line.includes(name)) ||
    (runsRustdoc && isIncluded)
  );
}

/** Says whether an edit takes away the doctests that a verifier of doctests runs: those that it names, or the last ones. */
export async function removesDoctestsOf(
  verification: string,
  { path, before, after }: Change,
  objects: Objects,
  target: string,
): Promise<boolean> {
  if (!/--doc\b|doctest/.test(verification) || !mayHoldDoctests(path)) return false;
  const findOwners = async (entry: Change['after']): Promise<string[]> =>
    (await findDocumented(path, await textOf(objects, entry))).flatMap(({ name, doctests }) =>
      doctests.length > 0 ? name : [],
    );
  const left = await findOwners(after);
  const gone = (await findOwners(before)).filter((name) => !left.includes(name));
  const words = verification.split(/\W+/);
  if (gone.some((name) => words.includes(/(\w+) \d+$/.exec(name)?.[1] ?? ' '))) return true;
  if (gone.length === 0 || left.length > 0) return false;
  if (!path.endsWith('.rs')) return pathsNamedIn(verification).includes(path);
  const inOtherFiles = ['grep', '-qE', '^ *//[/!] *```', target, '--', '*.rs', `:(exclude)${path}`];
  return /--doc\b/.test(verification) && (await tryGit(objects.place, inOtherFiles)).exitCode === 1;
}

/** Each changed file asks about the same tree, whose id stands for its content, so the last answer is kept. */
let lastSearch: { tree: string; mentions: Promise<Mention[]> } | null = null;

function findMentions(objects: Objects, tree: string): Promise<Mention[]> {
  if (lastSearch?.tree === tree) return lastSearch.mentions;
  const mentions = searchMentions(objects, tree);
  lastSearch = { tree, mentions };
  return mentions.catch((error) => {
    lastSearch = null;
    throw error;
  });
}

async function searchMentions({ place }: Objects, tree: string): Promise<Mention[]> {
  const search = ['grep', '-IzE', '--no-color', '--no-line-number', '--no-column', 'doctest|cargo |include_str!', tree];
  const { exitCode, stdout, stderr } = await tryGit(place, search);
  // A search that failed must not read as "nothing runs them", which would leave the doctests unprotected.
  if (exitCode !== 0 && exitCode !== 1) throw new CtxdError(`\`git grep\` failed in ${place.cwd}: ${stderr.trim()}`);
  return stdout.split('\n').map((hit) => {
    const [file = '', line = ''] = hit.slice(tree.length + 1).split('\0');
    return { file, line };
  });
}

/** Cargo runs the doctests of libraries only, and a manifest can turn them off. */
async function isInLibrary(objects: Objects, tree: string, path: string): Promise<boolean> {
  const folder = dirname(path);
  const manifest = await textOf(objects, await entryAt(objects, tree, join(folder, 'Cargo.toml')));
  if (manifest === '') return folder !== '.' && isInLibrary(objects, tree, folder);
  if (/^ *doctest *= *false/m.test(manifest)) return false;
  return /^\[lib\]/m.test(manifest) || (await entryAt(objects, tree, join(folder, 'src/lib.rs'))) !== null;
}

function isKeptIn(all: Doctest[], { doctests }: Documented): boolean {
  return doctests.every((old) => all.some((each) => old.every((step, index) => each[index] === step)));
}

/** Pairs by name. Those with doctests that are left over on both sides are taken to be renamed. */
function findTwins(ours: Documented[], theirs: Documented[]): Map<Documented, Documented> {
  const renamed = theirs.filter(
    ({ name, doctests }) => doctests.length > 0 && !ours.some((each) => each.name === name),
  );
  return new Map(
    ours.flatMap((each) => {
      const twin = theirs.find(({ name }) => name === each.name) ?? (each.doctests.length > 0 && renamed.shift());
      return twin ? [[each, twin] as const] : [];
    }),
  );
}

/** The doctests of something that is gone still have to run, to show whether the checks need them gone too. */
function standIn(path: string, docs: string, index: number): string {
  if (languageOf(path) === 'python') return `\n\ndef _old_doctest_${index}():\n    ${docs}\n`;
  return `\n#[cfg(doctest)]\nmod old_doctest_${index} {\n    ${docs.replace(/\n[ \t]*/g, '\n    ')}\n    struct StandIn;\n}\n`;
}
