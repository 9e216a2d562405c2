import { memoized } from '../../../core/lists.ts';
import { anyOf, words } from '../../read/phrases.ts';
import { type Checkout, nameOf, parentOf, resolveFrom } from '../../repository/checkout.ts';

/** People write source files. Programs seldom make them at run time. */
const SOURCE = words(`ts tsx mts cts js jsx mjs cjs vue svelte astro py pyi go rs java kt kts scala rb php cs fs swift
  c cc cpp h hpp dart ex exs erl hs lua zig gleam elm clj ml jl nim wgsl glsl sh bash ps1 bat sql proto graphql prisma sol tf css scss less erb md mdx mdc rst
  cmake groovy rake bats zsh psm1 razor cshtml xaml cu mm gd cairo sass`);
const DATA = words(`json jsonc json5 jsonl yaml yml toml ini cfg conf xml html txt csv lock mod gradle properties ipynb
  example sample template mk nix pkl csproj sln props plist png jpg svg ejs hbs pug njk twig j2 tmpl tpl hcl tex`);

/** A path that starts with one of the usual top folders is meant as a path of this project. */
const USUAL_TOP = words(`src lib libs app apps packages docs doc test tests scripts cmd internal pkg crates config
  components services utils server client backend frontend tools examples assets migrations .github`);

/** A source folder holds only what people write, so no program makes anything there. */
const SOURCE_TOP = words('src lib app cmd internal pkg crates components');

/** Builds, installs and runs make these, whether or not git is told to ignore them. */
const OUTPUT = words(`node_modules dist build out target coverage htmlcov venv .venv __pycache__ .next .nuxt .git .cache
  tmp temp logs .ctxd`);
/** Matches what a build makes, and the folders that hold nothing else even where they are committed. */
const MAY_BE_BUILT = /\.(?:[cm]?js|css)$|(^|\/)(?:node_modules|dist|out|\.\w+)\//;
const USUAL_OUTPUT = words(
  'screenshots traces reports results output outputs uploads downloads artifacts backups runs',
);
const LOCAL_FILE = /(^|\/)\.env(?!\.(example|sample|template))|\.local(\.|$)|\.(log|db|sqlite3?|pid|exe|pem|key)$/;

const PLACEHOLDER = anyOf(
  // Matches a blank to fill in.
  /\.\.\.|path\/to|\/path\/|[Xx]xx|xyz|YYYY|YYMM|X\.Y\b|\bv?N\b/,
  // Matches `XXX_title.sql`, `plan_NN/`, `XContext.tsx`.
  /(?<![A-Za-z])(?:X{1,4}|NN+)(?![A-Za-z])|(?:^|\/)X(?:Context|Page|Service|Store)\b/,
  // The brackets of a route hold its parameter, such as `[id]`.
  /\[(?:\w+_\w+|[A-Z]\w+|feature|resource|route|page|entity)\]/,
  // Matches `@scope/name`.
  /^@(?:scope|org)\//,
  // Matches `foo.ts`, `MyWidget.tsx`, `useSomething.ts`, `useFeature.ts`.
  /(?<![a-zA-Z])(?:[Ff]oo|baz|[Mm]y|[Yy]our|[Ss]ome|[Ss]pecific)(?![a-z])|[Ss]omething|[a-z]Foo|useFeature\./,
  /(?<![a-z])my(?:app|component|feature|file|module|plugin|service|test|widget|provider|tool|project|package|command)/,
  // Matches `file.ts`, `test_module.py`, `package_test.go`.
  /(?:^|\/)(?:test_)?(?:[Ff]ile|filename|FILE(?:NAME)?|[Ee]xample|name|NAME|bar|x|[Cc]omponent|feature|module|script)\./,
  /(?:^|\/)(?:(?:package|file|name)_test\.|entity\.|(?:test_)?module\/)/,
  // Matches `new-page.tsx`, `task-1.md`.
  /(?:^|\/)(?:test_)?[Nn]ew(?!s(?:letter)?[._/-])[\w-]+\.|(?:^|\/)[a-z]+-[12]\.md$/,
  // Matches `featureName/`, `ComponentNamePage.tsx`, `kebab-case.ts`.
  /(?:[a-z]Name|[-_]name|[-_]NAME)(?:[./*]|$)|(?:[Ff]eature|[Cc]omponent|[Mm]odule)Name/,
  /(?<![a-z])(?:tool|page|module|feature|component|service|app|plugin|model|class|test|package|command)name/,
  /[Cc]amelCase|PascalCase|snake_case|kebab-case/,
);
const PATH_CHARACTERS = /^[\p{L}\p{N}_.@+()[\]/-]+$/u;
const PRODUCTS = words(`node next nuxt vue react express nest angular ember alpine solid three chart d3 p5 sql highlight
  moment day auth nextauth passport ethers web3 discord pdf video tensorflow leaflet xterm`);
/** The domains of these sites end as a source file's name does. */
const SITES = words('docs.rs rustup.rs tokio.rs bun.sh esm.sh astral.sh brew.sh');
const HOST = /^(?:[\w-]+\.)+(?:com|org|net|io|dev|ai|app|in|co|cn|sh|rs|land)\//;
/** A property such as `Bun.sql` looks like a file. */
const PROPERTY = /^[A-Z][a-z]+\.(?:sql|json|css|html|xml|yaml|toml)$(?<!(?:Cargo|Makefile)\.toml)/;
const BRANCH_PREFIX = /^(?:feat|feature|fix|bugfix|hotfix|chore|release|refactor)$/;
/** A framework gives these names a meaning in any folder. */
const CONVENTION =
  /^(?:(?:page|layout|loading|not-found|route)\.[jt]sx?|error\.[jt]sx|error\.js|\+\w[\w.]+|conftest\.py|__init__\.py|mod\.rs)$/;
const SETTINGS_FILE = anyOf(
  /^\.[a-z]+rc(\.\w+)?$/,
  /^\.env\.\w+$/,
  /^\.(?:editorconfig|[a-z]+-versions?|(?:docker|eslint|prettier)ignore)$/,
  /^\.(?!test|spec|schema|config|local)[a-z-]{4,}\.(ya?ml|toml)$/,
  /^(Docker|Make|[Jj]ust|Gem|Rake|Proc)file$/,
  /^((docker-)?compose|tsconfig)\b.*\.(ya?ml|json)$/,
);
const SUFFIX = /^\.|^_[a-z\d]+\.(?![jt]sx|scss)/;
/** Matches a line number, an anchor, a test's name or a symbol. */
const POSITION = /(?<=\.\w+)(?::[\w:,.()~–-]*|#.*)$/;

type FileKind = 'source' | 'data' | 'other';

export function kindOf(path: string): FileKind {
  const extension = /[^/]\.(\w+)$/.exec(path)?.[1] ?? '';
  if (SOURCE.has(extension)) return 'source';
  return DATA.has(extension) ? 'data' : 'other';
}

export function isProgram(path: string): boolean {
  return kindOf(path) === 'source' && !/\.(md[xc]?|rst)$/.test(path);
}

/** Returns the relative path that a text spells, or null for a URL, a route, an alias or an expression. */
export function toPath(text: string): string | null {
  const path = text
    .replace(POSITION, '')
    .replaceAll('\\', '/')
    .replace(/^(\.\/)+|\/$/g, '');
  const unusable = /^[/@-]|^[./]*$|\/\/|\w\(/.test(path) || HOST.test(path);
  return PATH_CHARACTERS.test(path) && !unusable ? path : null;
}

export function isPlaceholder(path: string): boolean {
  // Brackets are real in the routes of Next.js and its like, and stand for a blank anywhere else.
  return PLACEHOLDER.test(path) || (path.includes('[') && !/(^|\/)(app|pages|routes)\//.test(path));
}

export function isOutput(path: string): boolean {
  return LOCAL_FILE.test(path) || path.split('/').some((segment) => OUTPUT.has(segment));
}

/** Works like `isOutput`, but a project may keep its own programs in a folder such as `scripts/build`. */
export function isMadeByRuns(path: string, places: string[], checkout: Checkout): boolean {
  if (!isOutput(path)) return false;
  const mayBeWritten = isProgram(path) && !LOCAL_FILE.test(path) && !MAY_BE_BUILT.test(path);
  return !(mayBeWritten && places.some((place) => checkout.keepsItsType(place)));
}

/** Output is named after a day, a log or a coverage report, or lies in a folder that programs usually fill. */
export function mayBeOutput(path: string): boolean {
  const isDated = /20\d\d-?\d\d-?\d\d|(?:log\.jsonl?|coverage\.\w+)$/.test(path);
  const isFilled = !isAmongSources(path) && path.split('/').some((segment) => USUAL_OUTPUT.has(segment));
  return (isDated || isFilled) && kindOf(path) !== 'source';
}

export function hasUsualTop(path: string): boolean {
  return USUAL_TOP.has(topOf(path));
}

export function isAmongSources(path: string): boolean {
  return path
    .split('/')
    .slice(0, -1)
    .some((folder) => SOURCE_TOP.has(folder));
}

/** A product such as `Node.js`, or the site `docs.rs`, is no file. */
export function isProduct(path: string): boolean {
  if (SITES.has(path)) return true;
  const name = nameOf(path).toLowerCase();
  return (
    name.endsWith('.js') &&
    PRODUCTS.has(name.slice(0, -'.js'.length)) &&
    !hasUsualTop(path) &&
    !/\/[a-z][^/]*$/.test(path)
  );
}

/** A lookalike, such as `.d.ts` or `a.ts/b.ts`, is a suffix, a convention, a property, a choice or a branch's start. */
export function isLookalike(path: string): boolean {
  const isChoice = path.split('/').some((segment, index, all) => index < all.length - 1 && kindOf(segment) !== 'other');
  return (
    isChoice ||
    BRANCH_PREFIX.test(path) ||
    CONVENTION.test(path) ||
    PROPERTY.test(path) ||
    (SUFFIX.test(path) && !path.includes('/') && !isSettingsFile(path))
  );
}

/** Settings files have names such as `.eslintrc.json` or `Dockerfile`. */
export function isSettingsFile(path: string): boolean {
  return SETTINGS_FILE.test(nameOf(path));
}

/** `ARCHITECTURE.md` is one document, where `tasks.md` is as often a kind of document. */
export function isKindOfDocument(name: string): boolean {
  return /^[a-z]+\.md$/.test(name);
}

export function topOf(path: string): string {
  return path.split('/', 1)[0] ?? '';
}

// A missing path may have been meant for a real one that it shortens, or for one that it misspells.

const JVM_SOURCES = /\/src\/\w+\/(?:java|kotlin|scala)\//;
/** Each replacement takes away a difference that a slip can make. */
const SLIPS: [RegExp, string][] = [
  [/[-_]|s(?=\/)/g, ''],
  [/\.(?:ya?ml|jsonc?|toml)$/, '.json'],
  // Any other `.js` may be what its `.ts` compiles to.
  [/\.config\.[cm]?[jt]s$/, '.config.js'],
  // An AGENTS.md is often a CLAUDE.md with the one name put for the other throughout.
  [/^\.codex\//, '.claude/'],
];

const spellingsByCheckout = new WeakMap<Checkout, Map<string, string>>();

/** A shorthand is a real path with parts left out or put before it. `isAnchored` says that its first folder is here. */
export function isShorthand(path: string, isAnchored: boolean, checkout: Checkout): boolean {
  return skipsSources(path, checkout) || (isAnchored ? skipsPackage(path, checkout) : hasPrefix(path, checkout));
}

/** Returns the real path that differs only by a slip, as `.golangci.yml` from `.golangci.yaml`. */
export function meantBySlip(path: string, bases: string[], checkout: Checkout): string | undefined {
  const spellings = memoized(
    spellingsByCheckout,
    checkout,
    () => new Map([...checkout.folders, ...checkout.files].map((each) => [withoutSlips(each), each])),
  );
  return resolveFrom(bases, path)
    .map((place) => spellings.get(withoutSlips(place)))
    .find(Boolean);
}

function withoutSlips(path: string): string {
  return SLIPS.reduce((text, [slip, usual]) => text.replace(slip, usual), path.toLowerCase());
}

/** The checkout's own name may come first. */
function hasPrefix(path: string, checkout: Checkout): boolean {
  return !hasUsualTop(path) && /\/.*\//.test(path) && checkout.has(path.replace(/.*?\//, ''));
}

/** People write `core/parser.rs` for `crates/core/src/parser.rs`, and `app/Cart.kt` for `app/src/main/java/shop/Cart.kt`. */
function skipsSources(path: string, checkout: Checkout): boolean {
  const [, top, rest = ''] = /^([^/]+)\/(.+)/.exec(path) ?? [];
  const below = checkout.endingIn(rest).filter((each) => `/${each}`.includes(`/${top}/src/`));
  // Where the folders are the usual ones, the files have more likely moved into `src`.
  const mayHaveMoved = hasUsualTop(path) || hasUsualTop(rest);
  return below.some((each) => !mayHaveMoved || JVM_SOURCES.test(each));
}

/** People also write `src/jobs/` for `src/shop/jobs/`, where `shop` is the project's one Python package. */
function skipsPackage(path: string, checkout: Checkout): boolean {
  const top = topOf(path);
  const packages = checkout.endingIn('__init__.py').map(parentOf);
  const [only, ...more] = packages.filter((each) => parentOf(each) === top && !/tests?$/.test(each));
  return only !== undefined && more.length === 0 && !packages.includes(top) && checkout.has(path.replace(top, only));
}
