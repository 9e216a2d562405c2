// What a missing path may have been meant for: a real one that it shortens, or one that it misspells.
import { type Checkout, parentOf, resolveFrom } from '../../repository/checkout.ts';
import { hasUsualTop, topOf } from './shape.ts';

const JVM_SOURCES = /\/src\/\w+\/(?:java|kotlin|scala)\//;
/** Each takes away a difference that a slip can make. */
const SLIPS: [RegExp, string][] = [
  [/[-_]|s(?=\/)/g, ''],
  [/\.(?:ya?ml|jsonc?|toml)$/, '.json'],
  // Any other `.js` may be what its `.ts` compiles to.
  [/\.config\.[cm]?[jt]s$/, '.config.js'],
  // An AGENTS.md is often a CLAUDE.md with the one name put for the other throughout.
  [/^\.codex\//, '.claude/'],
];

const spellingsByCheckout = new WeakMap<Checkout, Map<string, string>>();

/** Whether it is a real path with parts left out or put before it. It `isAnchored` if its first folder is where the text says. */
export function isShorthand(path: string, isAnchored: boolean, checkout: Checkout): boolean {
  return skipsSources(path, checkout) || (isAnchored ? skipsPackage(path, checkout) : hasPrefix(path, checkout));
}

/** The real path that differs from it only by a slip, as `.golangci.yaml` from `.golangci.yml`, or `doc/a.md` from `docs/a.md`. */
export function meantBySlip(path: string, bases: string[], checkout: Checkout): string | undefined {
  const spellings =
    spellingsByCheckout.get(checkout) ??
    new Map([...checkout.folders, ...checkout.files].map((each) => [withoutSlips(each), each]));
  spellingsByCheckout.set(checkout, spellings);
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

/** And `src/jobs/` for `src/shop/jobs/`, where `shop` is the project's one Python package. */
function skipsPackage(path: string, checkout: Checkout): boolean {
  const top = topOf(path);
  const packages = checkout.endingIn('__init__.py').map(parentOf);
  const [only, ...more] = packages.filter((each) => parentOf(each) === top && !/tests?$/.test(each));
  return only !== undefined && more.length === 0 && !packages.includes(top) && checkout.has(path.replace(top, only));
}
