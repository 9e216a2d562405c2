import intersects from 'semver/ranges/intersects.js';
import validRange from 'semver/ranges/valid.js';
import { listed } from '../../../../core/text.ts';
import type { Block, Sentence, Span } from '../../read/markdown.ts';
import { phrases } from '../../read/phrases.ts';
import { stanceOn, stanceOnFilesIn } from '../../read/stance.ts';
import { ancestry, isForeign, isInside, parentOf } from '../../repository/checkout.ts';
import { type Declared, packageKey } from '../../repository/dependencies.ts';
import type { Finding } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { ALIASES, ALSO_ENGLISH, ALSO_SERVICE, KNOWN } from './known.ts';

/** Up to three words, what may stand between a name and its version, an operator, and the version. */
const CLAIM = new RegExp(
  [
    String.raw`(?<![\w./@-])(?<name>@?[A-Za-z][\w./-]*(?: [A-Za-z][\w.-]*){0,2}?)`,
    String.raw`(?<gap>[\s*\x60:|(@"=]+?(?:(?:[Vv]ersion(?: is)?|is)[\s*\x60:]+)?|(?=[>~=]=))`,
    String.raw`(?<operator>[\^~≥]|[>~=]=|>)? ?v?`,
    String.raw`(?<version>\d+(?:\.(?:\d+|x)){0,2})(?![\w%/]|[.,]\d)`,
  ].join(''),
  'g',
);
const OR_LATER = /^[*`]*(?:\+|\s*\(?(?:or|and) (?:later|newer|higher|above|up)|\s*(?:以上|이상))/;
const UP_TO = /^\s*(?:[-–]|to|through)\s*v?(\d+(?:\.\d+)*)/;
const ONE_OF_SEVERAL = /^\s*(?:\/|,|or|and) ?v?\d/;
const COUNTED =
  /^(?:-\d+)?[ -]?(?:x|ms|s|[kmg]b|px|bit|(?:second|minute|hour|day|time|step|level|line|file|item|test|worker|error)s?)\b/i;
/** A remark on some release, not a claim that the project is on it. */
const ASIDE = phrases(
  'since, until, before, prior to, older, from, upgrad\\w+, migrat\\w+, introduced, fixed in, added in, breaks?, bug, incompatible, if',
);
/** In "React 17 class components", another number could make the rest untrue. */
const QUALIFIES = /^ (?!with|for|and|on|as)[A-Za-z]/;
const LISTINGS = new Set(['', 'text', 'txt', 'json', 'jsonc', 'toml', 'yaml']);
const LONGEST_ROW = 200;
const RUNTIMES = new Set(['node', 'python', 'go', 'rust']);

/** The versions in a sentence that no manifest allows. */
export function checkVersions(sentence: Sentence, context: Context): Finding[] {
  return [...sentence.text.matchAll(CLAIM)].flatMap((match) => checkClaim(match, sentence, context) ?? []);
}

/** The same in a block that lists the stack or quotes a manifest. */
export function checkVersionsInBlock(block: Block, context: Context): Finding[] {
  if (!LISTINGS.has(block.language)) return [];
  const rows = block.lines.filter(({ text }) => /\d/.test(text) && text.length <= LONGEST_ROW);
  const findings = rows.flatMap((row) =>
    checkVersions({ ...block, ...row, prose: row.text, code: [], links: [], earlier: '' }, context),
  );
  return findings.length > 0 && stanceOnFilesIn(block) === 'present' ? findings : [];
}

function checkClaim(match: RegExpExecArray, sentence: Sentence, context: Context): Finding | null {
  const { name: words = '', gap = '', operator = '', version = '' } = match.groups ?? {};
  const end = match.index + match[0].length;
  const after = sentence.text.slice(end);
  const number = { text: version, offset: sentence.offset + end - version.length };
  const { name, declared } = subjectOf(words, number, context);
  if (declared.length === 0 || COUNTED.test(after) || ONE_OF_SEVERAL.test(after)) return null;

  const isMarked = /[.v]/.test(match[0].slice(words.length)) || operator !== '' || gap.includes('@');
  if (!isMarked && !isPlainVersion(name, number, gap, after)) return null;
  const isSpelledAsPackage =
    /[`@"]/.test(gap) || operator !== '' || (name === name.toLowerCase() && version.includes('.'));
  if (ALSO_SERVICE.has(packageKey(name)) && !isSpelledAsPackage) return null;

  const range = rangeOf(packageKey(name), operator, version, after);
  const allows = (each: Declared): boolean => !validRange(each.range) || intersects(each.range, range);
  if (!validRange(range) || declared.some(allows)) return null;

  const mention = { text: match[0], offset: sentence.offset + match.index + words.length - name.length };
  if (stanceOn(mention, sentence) !== 'present' || ASIDE.test(sentence.prose)) return null;
  return toFinding(name, number, declared, range === version && !QUALIFIES.test(after));
}

/** The longest run of last words that names something declared. */
function subjectOf(words: string, number: Span, context: Context): { name: string; declared: Declared[] } {
  const parts = words.replace(/ [Vv]ersion( is)?$/, '').split(' ');
  for (const start of parts.keys()) {
    const name = parts.slice(start).join(' ');
    const isEdition = /^rust$/i.test(name) && /^20\d\d$/.test(number.text);
    const declared = declarationsOf(isEdition ? 'edition' : packageKey(name), context);
    if (declared.length > 0 && !name.endsWith('.')) return { name, declared };
  }
  return { name: words, declared: [] };
}

/** A nested document answers to the manifests in and above its folder, where they say anything. */
function declarationsOf(key: string, { dependencies, document }: Context): Declared[] {
  const all = [key, ALIASES.get(key) ?? '']
    .flatMap((each) => dependencies.named(each))
    .filter(({ file }) => !isForeign(file));
  // A workspace's members point to the version that its root declares.
  const stated = all.filter(
    ({ version, file }) => !version.startsWith('workspace:') && (version !== '' || !file.endsWith('Cargo.toml')),
  );
  const above = ancestry(document.folder);
  const near = stated.filter(({ file }) => isInside(file, document.folder) || above.includes(parentOf(file)));
  return near.length > 0 ? near : stated;
}

/** Whether a whole number with no `v` is a version, as in "React 18", and not a count, as in "the next 3". */
function isPlainVersion(name: string, number: Span, gap: string, after: string): boolean {
  const key = packageKey(name);
  if (/^20\d\d$/.test(number.text)) return key === 'rust' || key === 'edition';
  if (number.text.length > 2 || key === 'go' || key === 'rust' || name === 'Next') return false;
  // As in "Black (88 columns)".
  if (/[:(|]/.test(gap) && /^[ -]\p{L}/u.test(after)) return false;
  if (ALSO_ENGLISH.has(name)) return gap.includes('`');
  return KNOWN.has(key) || RUNTIMES.has(key) || /[A-Z]/.test(name) || gap.includes('`');
}

function rangeOf(key: string, operator: string, version: string, after: string): string {
  const last = UP_TO.exec(after)?.[1];
  if (last) return `${version} - ${last}`;
  if (OR_LATER.test(after) || /[>≥]|~=/.test(operator)) return `>=${version}`;
  if (operator === '^' || operator === '~') return operator + version;
  // "Pydantic 2.0" names the major version.
  return RUNTIMES.has(key) ? version : version.replace(/^([1-9]\d*)\.0$/, '$1');
}

function toFinding(name: string, number: Span, declared: Declared[], isExact: boolean): Finding {
  const precision = number.text.split('.').length;
  const stated = declared.map(({ range }) =>
    /^[\^~v]?(\d+(?:\.\d+)*)$/.exec(range)?.[1]?.split('.').slice(0, precision),
  );
  const [first] = stated;
  const agreed = first?.length === precision && stated.every((each) => each?.join('.') === first.join('.'));
  const sources = declared.map(({ file, name: declaredName, version }) => `${file} has ${declaredName} ${version}`);
  return {
    kind: 'finding',
    type: 'wrong-version',
    offset: number.offset,
    description: `${name} ${number.text} is not the version that the project uses`,
    evidence: listed([...new Set(sources)], 3),
    replace: isExact && agreed && !number.text.includes('x') ? { from: number.text, to: first.join('.') } : undefined,
  };
}
