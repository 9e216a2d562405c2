import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Sentence, Span } from '../../read/markdown.ts';
import { headsItem, isAside, isEntry, isPointedAt, wordsAround } from '../../read/position.ts';
import { type Stance, stanceOnPath } from '../../read/stance.ts';
import { ancestry, type Checkout, isInside, resolveFrom } from '../../repository/checkout.ts';
import { packageKey } from '../../repository/dependencies.ts';
import { doubted, type PathSuspect } from '../../suspect.ts';
import { type Context, homeFolders, namedFolders } from '../context.ts';
import {
  hasUsualTop,
  isKindOfDocument,
  isLookalike,
  isMadeByRuns,
  isOutput,
  isPlaceholder,
  isProduct,
  isShorthand,
  kindOf,
  mayBeOutput,
  toPath,
  topOf,
} from './shape.ts';
import { headsRowAmongReal, isPlacedOutside, listedFolder } from './surroundings.ts';
import { hasSiblings, hasTop, type Mention, weigh } from './weigh.ts';

const NEVER_A_ROUTE = /^src\/|^(?:internal|lib|pkg|cmd|crates|packages|components|scripts|tests?)\/.+\/$/;
const BARE_WORD = new RegExp(
  [
    /(?<=^|(?<![\w/])\*|[\s(（"'|：，、\p{Script=Han}\p{Script=Hiragana}])/u,
    // A path has an extension or a slash.
    /[\w.][\w./-]*(?:\.\w+|\/(?:[\w-]*\w)?)/u,
    // Korean, Japanese and Chinese go on without a space.
    /(?=$|[\s)*"'|,;:]|\.(?:\s|$)|(?<!\/)\P{ASCII})/u,
  ]
    .map((part) => part.source)
    .join(''),
  'gu',
);

/** Returns the paths of a sentence that lead nowhere, in code spans and in plain words. */
export function checkPaths(sentence: Sentence, context: Context): PathSuspect[] {
  const words = [...sentence.prose.matchAll(BARE_WORD)]
    .map((match) => withoutEmphasis({ text: match[0], offset: sentence.offset + match.index }, sentence))
    .filter((word) => !isLinkLabel(word, sentence));
  const code = sentence.code.filter((span) => !isLinkLabel(span, sentence));
  return [
    ...code.map((span) => checkGlob(span, sentence, context) ?? checkMention(span, sentence, context, true)),
    ...words.map((span) => checkMention(span, sentence, context, false)),
  ].filter((suspect) => suspect !== null);
}

/**
 * Returns a suspect, unless the path exists from one of the folders. One that only exists deeper in the checkout is
 * taken to be written from there, until git shows that it once stood where the text says.
 */
export function checkPath(mention: Omit<Mention, 'path'>, stance: Stance, context: Context): PathSuspect | null {
  const { checkout } = context;
  const { span, bases } = mention;
  const path = toPath(span.text);
  if (path === null || stance === 'absent' || isProduct(path)) return null;
  const places = resolveFrom(bases, path);
  if (isMadeByRuns(path, places, checkout)) return null;
  if (places.length === 0 || places.some((place) => checkout.hasAsWritten(place, span.text))) return null;
  const anchored = hasTop(path, bases, checkout);
  const namesakes = findNamesakes(mention, path, context);
  // A text that gives the whole path once may shorten it after that.
  if (path.includes('/') && namesakes.some((each) => context.document.text.includes(each))) return null;
  const elsewhere = namesakes.length > 0;
  if (elsewhere && !anchored && !span.text.includes('/')) return null;
  const isInexact = isShorthand(path, anchored, checkout) || listsFolders(span.text, bases, checkout);
  const doubtful = elsewhere || isInexact || stance === 'possible' || mayBeNoFile(path, checkout);
  const weight = doubtful ? ({ proof: 'if-removed' } as const) : weigh({ ...mention, path }, context);
  // That some folder once held a `config.json` or an `origin/main` says nothing about this mention.
  const distinct = path.includes('/')
    ? kindOf(path) !== 'other'
    : kindOf(path) === 'source' && !isKindOfDocument(path) && stance === 'present';
  const floating = !elsewhere && (distinct || (span.text.endsWith('/') && stance === 'present'));
  return { kind: 'path', form: 'inline', offset: span.offset, written: span.text, path, bases, floating, ...weight };
}

/** In `client/server/tests`, the slashes may stand for "and". */
function listsFolders(written: string, bases: string[], checkout: Checkout): boolean {
  const names = written.split('/').filter(Boolean);
  const areIn = (base: string): boolean => names.every((name) => checkout.folders.has(posix.join(base, name)));
  // Two names, such as `src/tests`, are as likely a path.
  return names.length > 2 && bases.some(areIn);
}

function mayBeNoFile(path: string, checkout: Checkout): boolean {
  // Git is asked about whole paths, and a bare name does not say in which folder it would be ignored.
  const isIgnored = kindOf(path) !== 'other' && checkout.ignoredNames().has(path);
  return isIgnored || isPlaceholder(path) || mayBeOutput(path) || isLookalike(path);
}

/** Returns where else the path may be. In a list of what a folder holds, that is only below the folder. */
function findNamesakes({ span, bases, sentence }: Omit<Mention, 'path'>, path: string, context: Context): string[] {
  const namesakes = context.checkout.endingIn(path).filter((each) => context.checkout.hasAsWritten(each, span.text));
  if (namesakes.length === 0 || !sentence || !headsItem(span, sentence)) return namesakes;
  const folder = listedFolder(sentence, bases, context) ?? '';
  return namesakes.filter((each) => isInside(each, folder));
}

function checkMention(span: Span, sentence: Sentence, context: Context, inCode: boolean): PathSuspect | null {
  if (span.text.startsWith('/')) return checkFromTop(span, sentence, context);
  if (!/[./\\]|file$/.test(span.text)) return null;
  const home = homeFolders(context);
  // Most mentions are sound, and are cleared before the words around them are read.
  if (!checkPath({ span, bases: home, sentence }, 'possible', context) && !headsItem(span, sentence)) return null;
  const nearby = sentence.earlier + sentence.text;
  const bases = [...new Set([...home, ...namedFolders(context, sentence, nearby)])];
  const isListedWithReal = headsRowAmongReal(span, sentence, context);
  const stance = stanceOnPath(span, sentence, {
    hasSiblings: span.text.includes('/') && hasSiblings(span.text, bases, context.checkout),
    isListedWithReal,
  });
  // Any project may once have had a `package-lock.json` or a `views/`.
  if (stance === 'possible' && kindOf(span.text) !== 'source' && !/\/./.test(span.text)) return null;
  const suspect = checkPath({ span, bases, sentence }, stance, context);
  if (!suspect || (!inCode && kindOf(suspect.path) === 'other' && !span.text.includes('/'))) return null;
  if (isNoFile(suspect, sentence, context) || isPlacedOutside(suspect.path, context)) return null;
  // A list of real files need not say in which folder they are.
  const floating = suspect.floating || (isListedWithReal && context.checkout.endingIn(suspect.path).length === 0);
  const mayBeStory = !isListedWithReal && !isEntry(span, sentence) && !isPointedAt(span, sentence);
  return { ...suspect, floating, nearby, mayBeStory, isPossible: stance === 'possible' };
}

/** A package may export `./config`, TypeScript imports `a.ts` as `a.js`, and a library may be called `opentype.js`. */
function isNoFile({ path, written }: PathSuspect, { prose }: Sentence, context: Context): boolean {
  const { checkout, dependencies, manifests } = context;
  if (manifests.some(({ exports }) => exports.includes(written))) return true;
  const isImported = path.endsWith('.js') && (path.startsWith('../') || /\bimport/i.test(prose));
  if (isImported) return checkout.hasAnywhere(path.replace(/js$/, 'ts'));
  return dependencies.named(packageKey(path)).some(({ name }) => name.toLowerCase() === path.toLowerCase());
}

/** A leading slash most likely marks a route or a system file, unless it names source in one of the top folders. */
function checkFromTop(span: Span, sentence: Sentence, context: Context): PathSuspect | null {
  const rooted = { text: span.text.slice(1), offset: span.offset + 1 };
  const mayBeRoute = kindOf(span.text) === 'other' && !NEVER_A_ROUTE.test(rooted.text);
  if (mayBeRoute && !(rooted.text.includes('/') && headsRowAmongReal(span, sentence, context))) return null;
  const suspect = checkPath({ span: rooted, bases: [''], sentence }, stanceOnPath(span, sentence), context);
  if (!suspect) return null;
  const isOurs = context.checkout.folders.has(topOf(suspect.path)) && kindOf(span.text) !== 'data';
  return { ...(isOurs ? suspect : doubted(suspect)), floating: false };
}

/** An underscore that a later one closes is Markdown's, and no part of the name. */
function withoutEmphasis(word: Span, sentence: Sentence): Span {
  const text = word.text.replace(/^_+/, '');
  if (text === word.text || !/^[^_]*_+(?!\w)/.test(wordsAround(word, sentence)[1])) return word;
  return { text, offset: word.offset + word.text.length - text.length };
}

/** The link's target is checked in its stead. */
function isLinkLabel(span: Span, sentence: Sentence): boolean {
  return /^`?\]\(/.test(sentence.text.slice(span.offset - sentence.offset + span.text.length));
}

const GLOB = /^(?![@/])(?=.*\*)(?=.*[a-z])(?=.*[./])[\w.*{},/-]{1,200}$/;
/** Matches a placeholder, a way out of the checkout, a regular expression, or a range of numbers. */
const NOT_GLOB = /\{[^,]*\}|\.\.|\.\*[a-z]|(?:^|\/)\d+-\d/;
/** More stars would let a pattern take exponential time. */
const MOST_STARS = 8;

/** Returns a suspect if a code span is a glob that matches no file, from any folder. */
function checkGlob(span: Span, sentence: Sentence, context: Context): PathSuspect | null {
  const path = span.text.replace(/^\.\/|\/$/g, '');
  if (!GLOB.test(path) || path.split('*').length > MOST_STARS || NOT_GLOB.test(path)) return null;
  // `Acme.Core.*` is a namespace.
  if (!path.includes('/') && kindOf(path) === 'other' && !path.startsWith('*.')) return null;
  if (isOutput(path) || findGlobMatch(path, context.checkout.files) !== undefined) return null;
  const stance = stanceOnPath(span, sentence);
  if (stance !== 'present') return null;
  const bases = homeFolders(context);
  const suspect = { kind: 'path', form: 'glob', offset: span.offset, written: span.text, path, bases } as const;
  const ours = hasUsualTop(path) || context.checkout.folders.has(topOf(path));
  const isRule = (ours || (kindOf(path) === 'source' && !isAside(span, sentence))) && !isPlaceholder(path);
  return {
    ...suspect,
    floating: true,
    isLoose: !headsItem(span, sentence),
    proof: isRule ? 'unless-in-code' : 'if-removed',
  };
}

/** Returns the first of the files that the glob matches, or that lies in a folder that it matches. */
export function findGlobMatch(glob: string, files: Iterable<string>): string | undefined {
  const [longest = ''] = glob.split(/\{.*\}|\/?\*+\/?/).sort((a, b) => b.length - a.length);
  let matches: picomatch.Matcher | undefined;
  for (const file of files) {
    if (!file.includes(longest)) continue;
    // People write `**.md` and `a/*/b` for any depth.
    matches ??= picomatch(`**/${glob.replace('**.', '**/*.').replace('/*/', '/*/**/')}`, { dot: true });
    if (ancestry(file).some((path) => matches?.(path))) return file;
  }
  return undefined;
}
