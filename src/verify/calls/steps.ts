import { posix } from 'node:path';
import { parse } from 'shell-quote';
import type { ProjectFiles } from '../../team/detect/files.ts';
import { parseManifest } from '../../team/detect/node.ts';
import { splitScript } from '../../team/detect/shell.ts';
import { listNamedScripts, readShellScript, readTask } from '../../team/detect/wrappers.ts';

/** A step is one program that a command starts, once the scripts and recipes around it are opened. */
export interface Step {
  folder: string;
  /** The words begin with whatever the outer commands put before theirs, such as variables. */
  words: string[];
  /** Nothing but `&&` leads to the step, so no pipe, branch or variable bears on its verdict. */
  isPlain: boolean;
  /** The step runs the script of this name in each package of a workspace. */
  inEachPackage?: { script: string; args: string[] };
}

const WORD = String.raw`(?:[\w@./:*,+=^%-]|'[^']*'|"(?:[^"$\x60\\]|\$(?="))*")+`;
const PLAIN = new RegExp(`^(?:${WORD}(?: +(?:&& +)?${WORD})*)?$`);
/** Scripts may call each other in a circle. */
const DEEPEST = 5;
const MANAGER = /^(npm|pnpm|yarn|bun|turbo|lerna|nx|run-[sp]|npm-run-all2?|concurrently)$/;
const MANAGERS_OWN = /^(run|run-script|-s|--silent|--if-present|--stream|--continue|--parallel)$/;
const EACH_PACKAGE = /^(turbo|lerna|nx|run-many|-t|-r|--recursive|-ws|-?-?workspaces|foreach|-A)$/;
const SETS_VARIABLES = /^(export|unset|source|eval|set --|\.) (?!\S*\/activate$)|^\w+=\S*$/;
/** A Makefile or a justfile with such a line may give its recipes options or variables that they do not show. */
const HAS_HIDDEN_SETTINGS =
  /^(export|override|define|-?include|import|ifn?(eq|def)|set dotenv|\.EXPORT|\.ONESHELL)|\+=|^\w+\s*(::|!)=|^[\w-]+ *:.*\w *[:?]?=|^\s+#!/m;
const SETS_TWICE = /^(\w+)\s*[:?]?=.*^\1\s*[:?]?=/ms;
const GO_PACKAGES = /\$\$?\((shell )?go list [^)]*\)|`go list [^`]*`/g;

/** Lists the steps of a shell line. A wrapper that cannot be opened for certain stays one step. */
export async function listSteps(
  files: ProjectFiles,
  line: string,
  outer: Step = { folder: '.', words: [], isPlain: true },
  depth = 0,
): Promise<Step[]> {
  const isPlain = outer.isPlain && PLAIN.test(line.trim());
  const before = [...outer.words];
  const steps: Step[] = [];
  // What follows `||` may run too.
  const script = line.replace(GO_PACKAGES, './...').replaceAll(' || ', '; ');
  for (const { text, folder } of splitScript(script, outer.folder)) {
    const words = splitWords(text);
    if (SETS_VARIABLES.test(text)) {
      before.push(...words.filter((word) => word !== 'export'));
      continue;
    }
    const step = { folder, words: [...before, ...words], isPlain };
    const opened = depth < DEEPEST ? await openStep(files, step, before.length, depth + 1) : null;
    steps.push(...(opened ?? [step]));
  }
  return steps;
}

/** Lists the steps of a package's script, with those that run before and after it. Returns null if there is no such script. */
export async function listScriptSteps(
  files: ProjectFiles,
  { script, args }: NonNullable<Step['inEachPackage']>,
  outer: Step,
  depth = 1,
): Promise<Step[] | null> {
  const scripts = await readScripts(files, outer.folder);
  if (!scripts[script]) return null;
  const open = (name: string): Promise<Step[]> => listSteps(files, scripts[name] ?? '', outer, depth);
  const own = await open(script);
  const last = own.at(-1);
  // The dashes keep a script's last option from taking the first argument as its value.
  if (args.length > 0) (last?.inEachPackage?.args ?? last?.words)?.push('--', ...args);
  return [...(await open(`pre${script}`)), ...own, ...(await open(`post${script}`))];
}

async function openStep(files: ProjectFiles, step: Step, inherited: number, depth: number): Promise<Step[] | null> {
  const measuresCoverage = /^(c8|nyc)$/.test(step.words[inherited] ?? '');
  const startsProgram = (word: string): boolean =>
    measuresCoverage ? MANAGER.test(word) : !/^(\w+=|(cross-)?env$|npx$)/.test(word);
  const start = step.words.findIndex((word, index) => index >= inherited && startsProgram(word));
  if (start < 0) return null;
  const outer = { ...step, words: step.words.slice(0, start) };
  const words = step.words.slice(start);
  if (MANAGER.test(words[0] ?? '')) return openScript(files, words, outer, depth);
  const script = await readRecipe(files, words, step.folder);
  return script === null ? null : listSteps(files, script, { ...outer, isPlain: false }, depth);
}

async function openScript(files: ProjectFiles, words: string[], outer: Step, depth: number): Promise<Step[] | null> {
  const named = listNamedScripts(words.join(' '), Object.keys(await readScripts(files, outer.folder)));
  // In `run-s "unit -- --env=jsdom"`, a script gets arguments that its name does not show.
  if (named.length > 0)
    return words.some((word) => word.includes(' -- ')) ? null : listSteps(files, named.join(' && '), outer, depth);
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  const own = words.slice(0, end);
  const nameAt = own.findIndex((word, index) => index > 0 && !MANAGERS_OWN.test(word) && !EACH_PACKAGE.test(word));
  const isNpm = own[0] === 'npm';
  const rest = own.slice(nameAt + 1).filter((word) => !(isNpm && (MANAGERS_OWN.test(word) || EACH_PACKAGE.test(word))));
  const script = own[nameAt];
  // npm keeps an option before the dashes for itself, and `bun test` is a runner.
  if (!script || (isNpm && rest.some((word) => word.startsWith('-'))) || (own[0] === 'bun' && nameAt === 1))
    return null;
  const call = { script, args: [...rest, ...words.slice(end + 1)] };
  const isForEach = (isNpm ? own : own.slice(0, nameAt)).some((word) => EACH_PACKAGE.test(word));
  return isForEach ? [{ ...outer, inEachPackage: call }] : listScriptSteps(files, call, outer, depth);
}

async function readRecipe(files: ProjectFiles, words: string[], folder: string): Promise<string | null> {
  const command = words.join(' ');
  if (/^(make|just)( \w[\w:-]*)*$/.test(command)) {
    const [name = ''] = await files.list(folder, words[0] === 'make' ? /^(GNU)?makefile$/i : /^\.?justfile$/i);
    const text = name && (await files.read(posix.join(folder, name)));
    if (HAS_HIDDEN_SETTINGS.test(text) || SETS_TWICE.test(text)) return null;
    // Each line of a recipe has a shell of its own, so a `cd` ends with it.
    return (await readTask(files, command, folder))?.inner.join('\n').replaceAll('\n', '\ncd -\n') ?? null;
  }
  const takesNothing = /^((ba)?sh )?\S+$/.test(command);
  const script = takesNothing ? await readShellScript(files, command, folder) : null;
  return script?.inner.join('\n').replace(/"?\$@"?/g, '') ?? null;
}

async function readScripts(files: ProjectFiles, folder: string): Promise<Record<string, string>> {
  return parseManifest(await files.read(posix.join(folder, 'package.json'))).scripts;
}

/** A variable keeps its `$`, and an operator or a substitution gets one, since nobody knows what they stand for. */
function splitWords(text: string): string[] {
  try {
    return parse(text, (name) => `$${name}`).map((word) => {
      if (typeof word === 'string') return /^(`|\{\{)/.test(word) ? `$${word}` : word;
      return 'pattern' in word ? word.pattern : `$${JSON.stringify(word)}`;
    });
  } catch {
    return [`$${text}`];
  }
}
