import { isObject, type JsonObject, parseObject } from '../../core/json.ts';
import type { ProtectionRules } from '../../core/schema/job.ts';
import type { Objects } from '../../git/objects.ts';
import { entryAt, textOf } from '../../git/trees.ts';
import { decidesHowTestsRun, isGate, SOURCE_FOLDER, wordsOf } from '../classify.ts';
import { pathsNamedIn } from '../named-files.ts';
import { RUNS_LATER } from './steering.ts';

const CHECKING_TASK = /^(pre|post)?(test|lint|check|verify|typecheck|e2e)/;
/** npm runs these scripts by itself, and CI runs `test` whether or not it is a gate. */
const UNASKED_SCRIPTS = ['install', 'prepare', 'prepublish', 'dependencies', 'test'];
const INSTALL_SCRIPT = /^(pre|post)?(install|prepare)$/;
const TOP_MANIFEST =
  /^(package\.json|deno\.jsonc?|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Cargo\.toml|go\.mod|Gemfile|pom\.xml|build\.gradle.*)$/;
const PRELOAD_FLAG = /^(-r|--require|--import|--loader|--setupFiles\w*|--config|-c|--test-reporter)$/;
const TOOLING = /^(scripts?|tools|\.?ci|hack)\//;
const NAMED_LIKE_A_CHECK = /(^|[/_.-])(ci|tests?|lint|checks?|suite|gates?|e2e|qa)[/_.-]/;
/** These words may stand before the file that a command runs. `sh -n` and `node --check` only read it. */
const LAUNCHER = /^(\w+=.*|env|exec|npx|source|\.|(ba|z)?sh|node|tsx|python[\d.]*|ruby|-(?!n$|m$|-check$).*)$/;
const MAKEFILE = /^(GNUm|[Mm])akefile$/;
/** The groups capture a rule's name, its prerequisites and its recipe. */
const MAKE_RULE = /^([\w-]+) *:(?!=)(.*)((?:\n\t.*)*)/gm;
const MAKE_VARIABLE = /\$[({]\w+[)}]/g;
const MAKE_INCLUDE = /^[-s]?include +(.*)/gm;
/** A runner loads the value of such a key, a string or a list, before the tests. */
const PRELOAD_KEY =
  /\b(?:setupFiles\w*|globalSetup|testEnvironment|require|preload)["']? *[:=] *(\[[^\]]*\]|"[^"]*"|'[^']*'|.*)/g;
/** Only these keys of package.json hold such a config. Under `exports`, `require` names the product. */
const RUNNER_KEYS = ['jest', 'vitest', 'mocha', 'ava', 'tap', 'c8', 'nyc'];
/** After `-c`, anything else is code for a shell or a source file to compile. */
const SETTINGS_OR_SCRIPT = /^\S*(conf\S*|rc(\.\w+)?|\.(json|toml|ini|ya?ml|cfg|sh))$/;

/** A tree's checks run through its harness, so an edit there could turn them green without any work. */
export interface Harness {
  /**
   * The files are the checks' scripts and whatever those preload. make's targets count too, since a file of that name
   * makes a target "up to date".
   */
  files: string[];
  /** These words are in the lines that checks and installs run, so a script of such a name may run too. */
  words: Set<string>;
  hasManifest: boolean;
}

export async function findHarness(objects: Objects, target: string, rules: ProtectionRules): Promise<Harness> {
  const { gates, verifier } = rules;
  const read = async (path: string): Promise<string> => textOf(objects, await entryAt(objects, target, path));
  const topFiles = [...(await objects.readTree(target)).keys()];
  const manifest = parseObject(await read('package.json')) ?? {};
  const configs = [
    ...(await Promise.all(topFiles.filter(decidesHowTestsRun).map(read))),
    ...RUNNER_KEYS.map((key) => JSON.stringify(manifest[key] ?? {})),
  ];
  const makefiles = await Promise.all(topFiles.filter((name) => MAKEFILE.test(name)).map(read));
  const tasks = new Map([...makefiles.flatMap(rulesOf), ...scriptsOf(manifest)]);
  const commands = Object.values(gates).flat();
  const lines = [...commands, ...checkingLines(tasks)];

  const preloads = [...lines.flatMap(preloadedBy), ...configs.flatMap(preloadedIn)];
  const includes = makefiles.flatMap((text) => [...text.matchAll(MAKE_INCLUDE)].map(([, names = '']) => names));
  const files = [
    ...includes.flatMap(pathsNamedIn),
    ...preloads.filter((path) => !path.startsWith('src/')),
    ...lines.flatMap((line) => line.split(/&&|\|\||;/)).flatMap(scriptRunBy),
  ];
  // What a verification of the feature's own runs is what the Worker is there to change, unless it is CI's own script.
  const subject = new Set(isGate(verifier, gates) ? [] : pathsNamedIn(verifier));
  const makeTargets = [...lines, verifier].flatMap((line) => /\bmake((?: +[\w-]+)+)/.exec(line)?.[1]?.split(' ') ?? []);
  const installers = [...tasks].flatMap(([name, line]) => (INSTALL_SCRIPT.test(name) ? pathsNamedIn(line) : []));
  return {
    files: [
      ...files.filter((path) => !subject.has(path) || RUNS_LATER.test(path)),
      ...makeTargets.filter(Boolean),
      ...installers.filter((path) => /\.([cm]?[jt]s|sh|py)$/.test(path) && !SOURCE_FOLDER.test(path)),
    ],
    words: wordsReached(tasks, [...UNASKED_SCRIPTS, ...rules.commands.flatMap(wordsOf)]),
    hasManifest: topFiles.some(isTopManifest),
  };
}

export function isTopManifest(name: string): boolean {
  return TOP_MANIFEST.test(name);
}

/** Adds the words of every task that these words start, however indirectly. */
export function wordsReached(tasks: Map<string, string>, start: Iterable<string>): Set<string> {
  const words = new Set(start);
  for (let size = -1; size < words.size; ) {
    size = words.size;
    for (const [name, line] of tasks) if (isStartedBy(words, name)) for (const word of wordsOf(line)) words.add(word);
  }
  return words;
}

/** npm runs `pre` and `post` scripts with the one that is named, and `npm-run-all` takes patterns such as `test:*`. */
export function isStartedBy(words: ReadonlySet<string>, script: string): boolean {
  const names = [script, script.replace(/^(pre|post)/, '')];
  const matches = (word: string, name: string): boolean =>
    word === name || (/:\*+$/.test(word) && name.startsWith(word.replace(/\*+$/, '')));
  return [...words].some((word) => names.some((name) => matches(word.replace(/^(npm|yarn|pnpm):/, ''), name)));
}

/**
 * Lists the lines of the tasks that check, and of those that they start. A build is the product's own, whoever starts
 * it.
 */
function checkingLines(tasks: Map<string, string>): string[] {
  const names = new Set([...tasks.keys()].filter((name) => CHECKING_TASK.test(name)));
  for (const name of names) {
    for (const word of wordsOf(tasks.get(name) ?? '')) if (tasks.has(word) && !/build|gen/.test(word)) names.add(word);
  }
  return [...names].map((name) => tasks.get(name) ?? '');
}

/** Finds the script that does the checking. One that is only linted, or whose output is judged, is the product. */
function scriptRunBy(command: string): string[] {
  const words = wordsOf(command);
  const index = words.findIndex((word, at) => !LAUNCHER.test(word) && !PRELOAD_FLAG.test(words[at - 1] ?? ''));
  const isJudged = /\||\$\(/.test(command);
  const hasArguments = index < words.length - 1;
  return pathsNamedIn(words[index] ?? '').filter((path) => {
    if (!TOOLING.test(path) && !path.endsWith('.sh')) return false;
    return NAMED_LIKE_A_CHECK.test(path) || (!isJudged && (TOOLING.test(path) || !hasArguments));
  });
}

function preloadedBy(line: string): string[] {
  const words = wordsOf(line.replace(/( --[\w-]+)=/g, '$1 '));
  const isLoaded = (word: string, flag = ''): boolean =>
    flag === '-c' ? SETTINGS_OR_SCRIPT.test(word) : PRELOAD_FLAG.test(flag);
  return words.filter((word, index) => isLoaded(word, words[index - 1])).flatMap(pathsNamedIn);
}

function preloadedIn(config: string): string[] {
  const values = [...config.matchAll(PRELOAD_KEY)].map(([, value = '']) => value.replaceAll('<rootDir>/', ''));
  return values.flatMap((value) => value.match(/[\w@./-]+\.[cm]?[jt]sx?\b/g) ?? []).flatMap(pathsNamedIn);
}

function rulesOf(makefile: string): [name: string, line: string][] {
  return [...makefile.matchAll(MAKE_RULE)].map(([, name = '', needs, recipe = '']) => [
    name,
    `${needs}${recipe.replace(/\n\t[@-]*/g, ' ; ').replace(MAKE_VARIABLE, '')}`,
  ]);
}

export function scriptsOf({ scripts }: JsonObject): [name: string, line: string][] {
  return Object.entries(isObject(scripts) ? scripts : {}).map(([name, line]) => [name, String(line)]);
}
