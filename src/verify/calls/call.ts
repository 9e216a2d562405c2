import type { Runner } from '../reports/run.ts';
import type { Step } from './steps.ts';

/** A call is a step that starts a test runner. */
export interface Call {
  runner: Runner;
  /** The runner takes its configuration from this folder. It is null for one that looks beside the tests instead. */
  folder: string | null;
  /** These variables, launchers and options may change a verdict either way, as may any that ctxd does not know. */
  settings: string;
  /** These can only turn a pass into a failure, as coverage thresholds do. */
  demands: string[];
}

interface Dialect {
  runner: Runner;
  /** The pattern matches the words that start the runner, and ends with the last of them. */
  start: RegExp;
  /**
   * These options choose among the tests, or change how many run at once or what is printed. `--project` is not among
   * them, because a report does not tell one project's run of a test from another's.
   */
  neutral: string;
  demands: string;
  readsFolder?: true;
}

const DIALECTS: Dialect[] = [
  {
    runner: 'node:test',
    start: /(?<=(?:^| )(?:node|tsx)(?: .*)?) --test(?= |$)/,
    neutral: '--test-(name-pattern|skip-pattern|reporter|reporter-destination|concurrency|shard)',
    demands: '--experimental-test-coverage|--test-(coverage-.*|timeout)',
  },
  {
    runner: 'Jest',
    start: /(?:^| )(?:\S*node_modules\/\S*\/)?jest(?:\.js)?(?= |$)/,
    neutral: `-[tiwb]|--(testNamePattern|testPath(Ignore)?Patterns?|runTestsByPath|runInBand|maxWorkers|verbose|silent|bail|ci|
      (no-)?colors?|no-cache|no-coverage|no-watchman|passWithNoTests|reporters|shard|forceExit|logHeapUsage)`,
    demands: '--(coverage.*|collectCoverage.*|detectOpenHandles|randomize)',
    readsFolder: true,
  },
  {
    runner: 'Vitest',
    start: /(?:^| )(?:\S*node_modules\/\S*\/)?vitest(?:\.mjs)?(?: run)?(?= |$)/,
    neutral: `-t|--(run|no-watch|testNamePattern|exclude|reporter|outputFile.*|silent|bail|no-color|no-cache|no-coverage|
      passWithNoTests|shard|maxWorkers|no-file-parallelism)`,
    demands: '--(coverage.*|typecheck)',
    readsFolder: true,
  },
  {
    runner: 'Mocha',
    start: /(?:^| )(?:\S*node_modules\/\S*\/)?_?mocha(?:\.js)?(?= |$)/,
    neutral:
      '-[gfiRObcCjp]|--(f?grep|invert|ignore|exclude|spec|recursive|reporter.*|bail|exit|(no-)?colors?|parallel|jobs)',
    demands: '--(check-leaks|forbid-only|forbid-pending|fail-zero)',
    readsFolder: true,
  },
  {
    runner: 'Playwright',
    start: /(?:^| )(?:\S*node_modules\/\.bin\/)?playwright test(?= |$)/,
    neutral: '-[gjx]|--(grep|grep-invert|reporter|workers|quiet|shard|max-failures|trace|pass-with-no-tests)',
    demands: '--(forbid-only|fail-on-flaky-tests)',
    readsFolder: true,
  },
  {
    runner: 'pytest',
    start: /(?:^| )(?:\S*venv\/bin\/)?py\.?test(?= |$)/,
    neutral: `-([qvxsl]+|[kmn]|r\\w*|n\\w+)|--(quiet|verbose|tb|color|maxfail|exitfirst|durations|ignore|ignore-glob|deselect|
      junit-?xml|no-header|no-cov|disable-warnings|showlocals|numprocesses|dist)`,
    demands: '--(cov.*|strict-markers|strict-config|doctest-modules)',
  },
  {
    runner: 'go test',
    start: /(?:^| )go test(?= |$)/,
    neutral: '--?(v|run|skip|json|failfast|p|parallel|count=1)',
    demands: '--?(race|cover.*|shuffle|timeout|count)',
  },
];

/** These only find the runner, or set what is set for every check anyway. */
const NEUTRAL_LEAD =
  whole(String.raw`(cross-)?env|time|node|npx( (-y|--yes|--no|--no-install|--offline))*|bunx|(npm|pnpm|yarn)( exec)?( --)?|
  (uv|poetry|pipenv|pdm) run( (-q|--frozen|--locked|--no-sync|--all-(extras|groups)|--(extra|group)[ =]\S+))*|
  (\S*venv/bin/)?python3?|-m|(CI|FORCE_COLOR|NO_COLOR)=\S*|--test-reporter\S*=\S+`);
const DEMANDING_LEAD = whole(
  String.raw`(c8|nyc)( (--(reporter|include|exclude) [^\s-]\S*|--(?!require)[\w-]+(=\S+)?))*|coverage run( --[\w-]+(=\S+)?)*|--experimental-test-coverage`,
);
/** Such a word names tests, so it is not the value of the option before it. */
const NAMES_TESTS = /\*|\.\.\.$|\/$|::|[._](test|spec)\.\w+$|(^|\/)test_\w+\.py$/;
const GO_PACKAGE = / \.(\/[\w/-]*)?(?= |$)/g;
const TAKES_ANY_FILE = /^(-c|--config|-r|--require|--import)$/;

export function readCall({ words, folder }: Step): Call | null {
  // A space inside a word must not pass for one between two.
  const text = words.map((word) => word.replaceAll(' ', '\0')).join(' ');
  for (const { runner, start, neutral, demands, readsFolder } of DIALECTS) {
    const found = start.exec(text);
    if (!found) continue;
    const lead = text.slice(0, found.index);
    const [isNeutral, isDemand] = [matchOption(neutral), matchOption(demands)];
    const rest = text.slice(found.index + found[0].length);
    const options = listOptions(runner === 'go test' ? rest.replace(GO_PACKAGE, ' --') : rest).filter(
      (option) => !isNeutral(option),
    );
    const setsDefault = runner === 'Jest' || runner === 'Vitest' ? /(?<=^| )NODE_ENV=test(?= |$)/ : /^$/;
    const settings = [
      lead.replace(DEMANDING_LEAD, '').replace(NEUTRAL_LEAD, '').replace(setsDefault, ''),
      ...options.filter((option) => !isDemand(option)),
    ];
    return {
      runner,
      folder: readsFolder ? folder : null,
      settings: settings.join(' ').replace(/[ =]+/g, ' ').trim(),
      demands: [...(lead.match(DEMANDING_LEAD) ?? []), ...options.filter(isDemand)],
    };
  }
  return null;
}

/** Tells whether a test that passed in the suite's call would pass in the verifier's too. */
export function standsFor(suite: Call, verifier: Call): boolean {
  const isAlike = suite.folder === verifier.folder && suite.settings === verifier.settings;
  return isAlike && verifier.demands.every((demand) => suite.demands.includes(demand));
}

/** Joins each option to its value, and drops the words that name tests. */
function listOptions(text: string): string[] {
  const words = text.split(' ').filter(Boolean);
  return words.flatMap((word, index) => {
    if (word === '--' || !/^[-$]/.test(word)) return [];
    const next = words[index + 1] ?? '-';
    const hasValue =
      !word.includes('=') && !/^[-$]/.test(next) && (TAKES_ANY_FILE.test(word) || !NAMES_TESTS.test(next));
    return hasValue ? `${word}=${next}` : word;
  });
}

function matchOption(names: string): (option: string) => boolean {
  const pattern = new RegExp(`^(${names.replace(/\n */g, '')})(=|$)`);
  return (option) => pattern.test(option);
}

function whole(words: string): RegExp {
  return new RegExp(`(?<=^| )(${words.replace(/\n */g, '')})(?= |$)`, 'g');
}
