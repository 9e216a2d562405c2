export type FileKind = 'source' | 'test' | 'example' | 'prose' | 'other';

const SOURCE = new Set(
  `astro bash c cc cjs clj cljs cpp cr cs css cts cu cxx dart el elm erb erl ex exs f90 fish fs gd go graphql groovy h hh
  hpp hrl hs html java jl js jsx kt kts less lisp lua m mjs ml mli mm mts nim nix php pl pm proto ps1 py pyi pyx r rb rkt
  rs scala scss sh sol sql svelte swift tf ts tsx v vim vue zig zsh`.split(/\s+/),
);
const PROSE = new Set(['adoc', 'markdown', 'md', 'mdx', 'rdoc', 'rst', 'txt']);

const TEST_FOLDER = /(^|[/._-])(tests?|specs?|__tests__|__mocks__|e2e|testdata|fixtures)\//i;
/** Matches `test_a.py`, `a_test.go`, `a.spec.ts` and `conftest.py`. */
const TEST_NAME = /(^|[/._-])(tests?|spec|conftest)[._-][^/]*$/i;
/** Matches `ParserTest.java`. */
const TEST_CLASS = /[a-z](Tests?|Spec)\.\w+$/;
/** Only the top two levels count, since `com/example/` is a Java package. */
const EXAMPLE_FOLDER = /^([^/]+\/)?(_?examples?|samples?|demos?|bench|benches|benchmarks?|docs?)\//i;

export function kindOf(path: string): FileKind {
  const extension = extensionOf(path);
  if (PROSE.has(extension)) return 'prose';
  if (!SOURCE.has(extension)) return 'other';
  if (TEST_FOLDER.test(path) || TEST_NAME.test(path) || TEST_CLASS.test(path)) return 'test';
  return EXAMPLE_FOLDER.test(path) ? 'example' : 'source';
}

export function extensionOf(path: string): string {
  const dot = path.lastIndexOf('.');
  return dot > path.lastIndexOf('/') + 1 ? path.slice(dot + 1).toLowerCase() : '';
}

/** The folder keeps its last slash, and is empty at the top. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}

export function withoutExtension(path: string): string {
  const extension = extensionOf(path);
  return extension ? path.slice(0, -extension.length - 1) : path;
}

/**
 * Each of these whole names belongs to one tool, which makes the file again when it is missing. A name that a project
 * could choose for its own output, such as `cache/`, `coverage/` or `build.log`, must never be added.
 */
const BY_PRODUCT =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.(eslint|stylelint)cache|\.DS_Store|[^/]*\.tsbuildinfo|node_modules\/\.(vite|vite-temp|vitest|cache\/(babel-loader|prettier|ava|nyc)))(\/|$)/;

/** Says whether an untracked path is a tool's own cache, which no later command needs and nobody misses. */
export const isByProduct = (path: string): boolean => BY_PRODUCT.test(path);
