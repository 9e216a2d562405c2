import intersects from 'semver/ranges/intersects.js';
import validRange from 'semver/ranges/valid.js';
import { listed } from '../../../core/text.ts';
import { isNested } from '../../read/documents.ts';
import type { Block, Sentence, Span } from '../../read/markdown.ts';
import { phrases } from '../../read/phrases.ts';
import { isAside, isEssay, isUnder, wordsAround } from '../../read/position.ts';
import { stanceOn, stanceOnFilesIn } from '../../read/stance.ts';
import { ancestry, isExample, isForeign, isInside, parentOf } from '../../repository/checkout.ts';
import { type Declared, packageKey, setsOldest } from '../../repository/dependencies.ts';
import type { Finding, NameSuspect } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { ALIASES, ALSO_ENGLISH, ALSO_SERVICE, KNOWN } from './known.ts';
import { findClaims, rangeOf, type VersionClaim } from './version-claims.ts';

/** A claim is resolved once its subject names a package that some manifest requires. */
interface Claim extends VersionClaim {
  name: Span;
  declared: Declared[];
  range: string;
}

/** Matches a remark on some release, not a claim that the project is on it. */
const ASIDE = phrases(
  'since, until, before, prior to, older, from, upgrad\\w+, migrat\\w+, introduced, fixed in, added in, breaks?, bug, incompatible, if, despite',
  'we (?:used|had|were), 移行, 迁移, 升级, 마이그레이션',
);
const UNSUPPORTED = /^\W* is (?:unsupported|not (?:supported|validated|tested))\b/;
const UPGRADES = phrases('upgrad\\w+, bump\\w*, held[ -]back, outdated');
/** In "React 17 class components", another number could make the rest untrue. */
const QUALIFIES = /^ (?!with|for|and|on|as)[A-Za-z]/;
/** "The default in Angular 22+" says when something came. */
const SINCE = /\b(?:in |on |with |\w \()$/;
const LISTINGS = new Set(['', 'text', 'txt', 'json', 'jsonc', 'toml', 'yaml']);
const LONGEST_ROW = 200;
const YEAR = /^20\d\d$/;
const MANAGERS = new Set(['npm', 'pnpm', 'yarn']);
const RUNTIMES = new Set(['node', 'python', 'go', 'rust']);

/** Returns the versions in a sentence that no manifest allows. */
export function checkVersions(sentence: Sentence, context: Context): (Finding | NameSuspect)[] {
  const claims = findClaims(sentence)
    .flatMap((claim) => withSubject(claim, context) ?? [])
    .filter(isVersion);
  if (claims.length === 0) return [];
  const earlier = findClaims({ ...sentence, text: sentence.earlier }).flatMap(
    (claim) => withSubject(claim, context) ?? [],
  );
  const isRow = sentence.text.startsWith('|') || sentence.earlier.endsWith('\n');
  const right = [...claims, ...(isRow ? [] : earlier)].filter(({ declared, range }) =>
    declared.some((each) => allows(each, range)),
  );
  // Beside the right version of the same thing, another one is there for comparison.
  const wrong = claims.filter((claim) => !right.some(({ name }) => name.text === claim.name.text));
  const tooOld = claims.filter((claim) => right.includes(claim) && startsTooEarly(claim));
  if (wrong.length + tooOld.length === 0 || isUnder(UPGRADES, sentence)) return [];
  if (ASIDE.test(sentence.prose) || isEssay(sentence)) return [];
  const isStated = (claim: Claim): boolean =>
    stanceOn(claim.name, sentence) === 'present' &&
    !UNSUPPORTED.test(claim.after) &&
    !looksAhead(claim, sentence) &&
    !datesFeature(claim, sentence, context);
  return [...wrong.filter(isStated).map(toFinding), ...tooOld.filter(isStated).map(suspectRaised)];
}

/** Checks the versions in a block that lists the stack or quotes a manifest. */
export function checkVersionsInBlock(block: Block, context: Context): (Finding | NameSuspect)[] {
  if (!LISTINGS.has(block.language)) return [];
  const rows = block.lines.filter(({ text }) => /\d/.test(text) && text.length <= LONGEST_ROW);
  const findings = rows.flatMap((row) =>
    checkVersions({ ...block, ...row, prose: row.text, code: [], links: [], earlier: '' }, context),
  );
  return findings.length > 0 && stanceOnFilesIn(block) === 'present' ? findings : [];
}

/** The subject is the longest run of last words that names something declared. */
function withSubject(claim: VersionClaim, context: Context): Claim | null {
  const { subject, number } = claim;
  const parts = subject.text.replace(/ (?:[Vv]ersion(?: is)?|is)$/, '').split(' ');
  for (const start of parts.keys()) {
    const text = parts.slice(start).join(' ');
    const key = packageKey(text);
    const declared = findDeclarations(key === 'rust' && YEAR.test(number.text) ? 'edition' : key, context);
    if (declared.length === 0 || text.endsWith('.')) continue;
    const name = { text, offset: subject.offset + subject.text.lastIndexOf(text) };
    return { ...claim, name, declared, range: rangeOf(claim, RUNTIMES.has(key)) };
  }
  return null;
}

/** A text falls behind its project. A later version, named in passing, is one that the project has yet to take. */
function looksAhead({ name, number, declared, range }: Claim, sentence: Sentence): boolean {
  const isSince = range.startsWith('>=') && SINCE.test(wordsAround(name, sentence)[0]);
  return (isSince || isAside(name, sentence)) && declared.every((each) => allows(each, `<${number.text}`));
}

/** A version may date a feature, as in "`min` (Go 1.21)" among such notes, or in "iteration (Go 1.23 iter.Seq)". */
function datesFeature({ name, after }: Claim, sentence: Sentence, { document }: Context): boolean {
  if (!RUNTIMES.has(packageKey(name.text)) || !wordsAround(name, sentence)[0].endsWith('(')) return false;
  const notes = document.text.split(`(${name.text} `).slice(1);
  return QUALIFIES.test(after) || new Set(notes.map((note) => /^[\d.]+/.exec(note)?.[0] ?? '')).size > 1;
}

/** Tells whether a range starts with a release that no manifest allows, as "Python 3.9+" does for `>=3.10`. */
function startsTooEarly({ declared, number }: Claim): boolean {
  return declared.every((each) => RUNTIMES.has(each.name) && !allows(each, `<=${number.text}`));
}

/** The project's version is in the range, so it is wrong only as the copy of a minimum that has since been raised. */
function suspectRaised({ name, number, declared }: Claim): NameSuspect {
  return {
    kind: 'name',
    type: 'wrong-version',
    offset: number.offset,
    spellings: [],
    description: `${name.text} ${number.text} is older than the project allows`,
    evidence: evidenceOf(declared),
    files: declared.map(({ file }) => file),
    declares: (line) => declared.some((each) => setsOldest(line, each.name, number.text)),
    proof: 'if-removed',
  };
}

function evidenceOf(declared: Declared[]): string {
  return listed([...new Set(declared.map(({ file, name, version }) => `${file} has ${name} ${version}`))], 3);
}

function allows(declared: Declared, range: string): boolean {
  return !validRange(declared.range) || intersects(declared.range, range);
}

/** A nested document answers to the manifests in and above its folder, where they say anything. */
function findDeclarations(key: string, { dependencies, document }: Context): Declared[] {
  const all = [key, ALIASES.get(key) ?? '']
    .flatMap((each) => dependencies.named(each))
    .filter(({ file }) => !isForeign(file) && (!isExample(file) || isExample(document.file)));
  // A workspace's members point to the version that its root declares.
  const stated = all.filter(
    ({ version, file }) => !version.startsWith('workspace:') && (version !== '' || !file.endsWith('Cargo.toml')),
  );
  const above = ancestry(document.folder);
  const near = stated.filter(({ file }) => isInside(file, document.folder) || above.includes(parentOf(file)));
  return near.length > 0 || isNested(document) ? near : stated;
}

/** Tells whether the number is the package's version, and not that of a service with its name, or a count. */
function isVersion(claim: Claim): boolean {
  const { name, gap, operator, number, range } = claim;
  const isDotted = number.text.includes('.');
  const isSpelledAsPackage = /[`@"]/.test(gap) || operator !== '' || (isDotted && /^[a-z]/.test(name.text));
  if (!validRange(range) || (ALSO_SERVICE.has(packageKey(name.text)) && !isSpelledAsPackage)) return false;
  // In "AWS SDK for Go v2", it is the library's.
  if (packageKey(name.text) === 'go' && !number.text.startsWith('1.')) return false;
  // `~263` and a plain 0 are amounts, and "Go 1.25's router" says when that came.
  if (/^(?:0|\d{3})$/.test(number.text) || claim.after.startsWith("'s")) return false;
  return isDotted || operator !== '' || /[v@]/.test(gap) || isPlainVersion(claim);
}

/** Tells whether a whole number with no `v` is a version, as in "React 18", and not a count, as in "the next 3". */
function isPlainVersion({ name: { text: name }, number, gap, after }: Claim): boolean {
  const key = packageKey(name);
  if (YEAR.test(number.text)) return key === 'rust' || key === 'edition';
  if (number.text.length > 2 || key === 'go' || key === 'rust' || name === 'Next') return false;
  // The number is a count in "Black (88 columns)" or "Mantine (100+ components)".
  if (/[:(|]|is/.test(gap) && /^\+?[ -]?\p{L}/u.test(after)) return false;
  if (ALSO_ENGLISH.has(name)) return gap.includes('`');
  return KNOWN.has(key) || RUNTIMES.has(key) || MANAGERS.has(key) || /[A-Z]/.test(name) || gap.includes('`');
}

function toFinding({ name, number, declared, range, after }: Claim): Finding {
  const isExact = range === number.text && !QUALIFIES.test(after);
  const precision = number.text.split('.').length;
  const stated = declared.map(({ range }) =>
    /^[\^~v]?(\d+(?:\.\d+)*)$/.exec(range)?.[1]?.split('.').slice(0, precision),
  );
  const [first] = stated;
  const agreed = first?.length === precision && stated.every((each) => each?.join('.') === first.join('.'));
  return {
    kind: 'finding',
    confidence: 'proved',
    type: 'wrong-version',
    offset: number.offset,
    description: `${name.text} ${number.text} is not the version that the project uses`,
    evidence: evidenceOf(declared),
    replace: isExact && agreed && !number.text.includes('x') ? { from: number.text, to: first.join('.') } : undefined,
  };
}
