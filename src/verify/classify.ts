import picomatch from 'picomatch';
import { parse } from 'shell-quote';
import type { Gates } from '../core/schema/outcome.ts';

/** The globs become one expression, since every file of a repository is tested against them. */
function anywhere(...globs: string[]): (path: string) => boolean {
  // With its fast paths, picomatch anchors a plain name twice.
  const options = { dot: true, fastpaths: false };
  const toSource = (glob: string): string => picomatch.makeRe(glob, options).source.replace(/^\^/, '');
  let pattern: RegExp | undefined;
  return (path) => {
    // Most commands load this file and never ask.
    pattern ??= new RegExp(`(?:^|/)(?:${globs.map(toSource).join('|')})`);
    return pattern.test(path);
  };
}

const SCRIPT = '{sh,bash,js,cjs,mjs,ts,mts,py,rb,pl}';

/** Runners find the files that hold test cases by these names. */
export const isTestCase = anywhere(
  '*.test.*',
  '*_test.*',
  '*.{test,spec}-d.*',
  // An `openapi.spec.yaml` is the product.
  '*[._]{spec,e2e,cy}.{js,jsx,cjs,mjs,ts,tsx,cts,mts,py,rb,lua,sh}',
  `*-{test,spec}.${SCRIPT}`,
  `test{,s,_*,-*}.${SCRIPT}`,
  '*{Test,Tests}.{java,kt,cs,php,swift}',
  'tests.rs',
  '*.bats',
);

const TEST_FOLDER =
  /(^|\/)(tests?|test-d|__(tests|mocks|snapshots|fixtures)__|test[-_]?(data|utils?|helpers?|support|lib)|(unit|integration|e2e)[-_]tests?)(\/|$)/i;
/** Beside the source these hold tests. Inside it, or among the docs, they are the product. */
const LIKELY_TEST_FOLDER = /(^|\/)(spec|e2e|acceptance|golden|expected)\/|^(fixtures|checks|verify|verifiers)\//;

const isTestHelper = anywhere(
  'test{H,U,S}{elper,til,etup}*',
  'setup{T,-t,_t}est*',
  '{jest,vitest}[.-]setup.*',
  '*.{snap,golden,expected}',
  '{expected,expected[-_.]*,*[-_.]expected}.{txt,out,json,csv,html}',
);

const isCheckScript = anywhere(
  `{verify,verifier,check,checks,smoke,acceptance}{,[-_.]*}.${SCRIPT}`,
  `*[-_.]{verify,check}.${SCRIPT}`,
  `run[-_]{test,check}*.${SCRIPT}`,
);

/** In these folders, a file called `check.js` or `verify.py` is the product, and no check. */
export const SOURCE_FOLDER = /(^|\/)(src|lib|app|bin|pkg|cmd|internal|docs?)\//;

/** A runner loads these files by itself, without being told to. */
export const isAutoLoaded = anywhere(
  'conftest.py',
  '{,.}pytest.{ini,toml}',
  '{site,user}customize.py',
  '.npmrc',
  '.mocharc*',
  '.cargo/config{,.toml}',
  'GNUmakefile',
  '{jest,vitest}.config.*',
);

const isRunnerConfig = anywhere(
  // JavaScript
  '{vite,playwright,cypress,ava,karma,babel,eslint,wdio}.{config,conf}.*',
  'vitest.{workspace,projects}.*',
  '.{yarnrc,babelrc,swcrc,eslintrc,eslintignore,prettierrc,prettierignore,nycrc,c8rc,taprc,pnpmfile}*',
  '{biome,deno,turbo,nx}.json{,c}',
  '{tsconfig*.json,node.config.json,bunfig.toml,pnpm-workspace.yaml}',
  'node_modules{,/**}',
  // Python
  '{tox.ini,noxfile.py,mypy.ini,.flake8,.coveragerc,.pylintrc,ruff.toml,.ruff.toml,*.pth}',
  '*.{dist,egg}-info/entry_points.txt',
  // Make and its kin
  '{Makefile,makefile,*.mk,justfile,Justfile,Taskfile.y*ml,Rakefile,.rspec}',
  // Rust and Go
  'vendor/**/{testify,gomega,gotest.tools,go-cmp}/**',
  '{rust-toolchain*,.config/nextest.toml,clippy.toml,.clippy.toml,go.work,.golangci.*}',
  // These choose the tools, or change what is checked out.
  '{.tool-versions,.python-version,.gitattributes}',
);

/** Python looks in the current folder first, so these would be imported in place of the runner. */
const SHADOWS_A_RUNNER = /^(src\/)?(_?pytest|unittest|pluggy|doctest)(\.py$|\/)/;

export function decidesHowTestsRun(path: string): boolean {
  return isAutoLoaded(path) || isRunnerConfig(path) || SHADOWS_A_RUNNER.test(path);
}

/** Tests count, and so do verify scripts and whatever tests load. */
export function isVerifierFile(path: string): boolean {
  if (isTestCase(path) || TEST_FOLDER.test(path) || isTestHelper(path) || path.startsWith('scripts/verify')) {
    return true;
  }
  return (isCheckScript(path) || LIKELY_TEST_FOLDER.test(path)) && !SOURCE_FOLDER.test(path);
}

const HELPER_NAME = /helper|harness|support|assert|expect|matcher|testing|lib\.sh$/i;
const VAGUE_NAME = /common|util/i;
const IMPORTS_A_RUNNER = /['"](node:test|vitest|chai|@jest\/globals|testing)['"]|^(import|from) (pytest|unittest)\b/m;
const ASSERTS = /['"](node:)?assert(\/strict)?['"]|(^|function |def |const |exports\.)assert\w* *[(=]/m;

/** Tells whether a file outside the test folders is a helper that tests share. The product may make assertions too. */
export async function isSharedHelper(path: string, read: () => Promise<string>): Promise<boolean> {
  if (SOURCE_FOLDER.test(path) || !(HELPER_NAME.test(path) || VAGUE_NAME.test(path))) return false;
  const text = await read();
  return IMPORTS_A_RUNNER.test(text) || ((HELPER_NAME.test(path) || path.endsWith('.sh')) && ASSERTS.test(text));
}

export function globMatcher(globs: readonly string[]): (path: string) => boolean {
  // Someone who writes `docs` or `./docs/` means what is in it.
  const bare = globs.map((glob) => glob.replace(/^\.?\//, '').replace(/\/$/, '')).filter(Boolean);
  const matches = picomatch(
    bare.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return (path) => bare.includes(path) || (bare.length > 0 && matches(path));
}

const WHOLE_SUITE =
  /^((npm|pnpm|yarn|bun)( run)? (test|t|check)|(npx )?(vitest( run)?|jest|mocha)|node --test|(python3? -m )?(pytest|unittest)|cargo test|go test \.\/\.\.\.|make( test| check)?)( -[\w-]+)*$/;

/** A project-wide command counts as a gate, since it says nothing about one new behaviour. */
export function isGate(command: string, gates: Gates): boolean {
  const tidy = (line: string): string => line.trim().replace(/\s+/g, ' ');
  const configured = Object.values(gates).flat().map(tidy);
  return (
    tidy(command)
      .split(' && ')
      .every((part) => configured.includes(part) || WHOLE_SUITE.test(part)) || configured.includes(tidy(command))
  );
}

/** Splits a shell line into words, including those of quoted lines inside it, as in `sh -c "node x.js"`. */
export function wordsOf(command: string): string[] {
  // The parser is slow, and an import asks about thousands of lines that need none.
  if (/^[\w ./=:@,+-]*$/.test(command)) return command.split(' ').filter(Boolean);
  let words: string[];
  try {
    words = parse(command, (name) => `$${name}`).filter((token) => typeof token === 'string');
  } catch {
    // The shell knows more forms of substitution than the parser does.
    words = [command];
  }
  return words.flatMap((word) =>
    /[\s'"()]/.test(word) ? [word, ...word.split(/[\s;&|'"()<>]+/).filter(Boolean)] : word,
  );
}

/** Runners look for cases in these files. Cargo takes each file of `tests/` for one. */
export function holdsCases(path: string): boolean {
  return (isTestCase(path) || /(^|\/)tests\/[^/]+\.rs$/.test(path)) && !decidesHowTestsRun(path);
}
