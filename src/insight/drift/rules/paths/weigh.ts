// How surely a missing path was meant as one of this project's. Each sign adds points or takes them away.
import { basename, extname } from 'node:path/posix';
import { NOT_FILES } from '../../read/cues.ts';
import { isShort } from '../../read/documents.ts';
import { BLANK, type Sentence, type Span } from '../../read/markdown.ts';
import { anyOf } from '../../read/phrases.ts';
import { headsItem, isAside, isBrief, isPointedAt, isUnder } from '../../read/position.ts';
import { type Checkout, resolveFrom } from '../../repository/checkout.ts';
import type { PathSuspect, Proof } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { hasUsualTop, isKindOfDocument, isProgram, isSettingsFile, kindOf, topOf } from './shape.ts';
import {
  followsOuterFolder,
  illustrates,
  isListedInMissingFolder,
  listsWhatIsHere,
  standsAmongWhatIsHere,
} from './surroundings.ts';

/** A missing path, and the folders that it may start from. One in a command has no sentence. */
export interface Mention {
  span: Span;
  path: string;
  bases: string[];
  sentence?: Sentence;
}

/** Enough to report, unless code names the path. */
const LIKELY = 4;
/** Enough even where a long history never saw it. */
const FIRM = 7;
/** Enough whatever the code names. */
const SURE = 9;

/** A project in any language may have one of these. */
const ANY_LANGUAGE = /\.(sh|bat|ps1|sql|prisma|graphql|proto|css)$/;
const JAVASCRIPT = /\.[cm]?[jt]sx?$|(^|\/)package\.json$/;
/** In prose, these name a product or a convention. */
const PROPER_NAME = anyOf(/^[A-Z]\w*\.js$/, /^(?:CLAUDE|Claude|AGENTS|Agents|GEMINI|Gemini|SKILL)\.md$/);

/** What it takes to report a missing path that the text takes to be there. */
export function weigh(mention: Mention, context: Context): Pick<PathSuspect, 'proof' | 'isLoose'> {
  const { path, span } = mention;
  // Such as `shop.jobs.queue`, `config/options.Map` or `release/v1.2`.
  const isName = kindOf(path) === 'other' && !isSettingsFile(path) && !/[/\\][^./\\]*$/.test(span.text);
  if (isName) return { proof: 'if-removed' };
  const { checkout } = context;
  const points =
    pointsForKind(mention, checkout) + pointsForFolder(mention, checkout) + pointsForPlace(mention, context);
  return { proof: proofFor(points), isLoose: points < FIRM && !startsAsUsual(mention) };
}

/** Whether the first folder of the path is here. */
export function hasTop(path: string, bases: string[], checkout: Checkout): boolean {
  return resolveFrom(bases, topOf(path)).some((top) => checkout.folders.has(top));
}

/** Whether files of its type are kept in its folder, as opposed to made there. */
export function hasSiblings(path: string, bases: string[], checkout: Checkout): boolean {
  return kindOf(path) !== 'other' && resolveFrom(bases, path).some((place) => checkout.keepsItsType(place));
}

function proofFor(points: number): Proof {
  if (points >= SURE) return 'sure';
  return points >= LIKELY ? 'unless-in-code' : 'if-removed';
}

/** People write programs, where programs write data and fill folders. */
function pointsForKind({ path, span }: Mention, checkout: Checkout): number {
  if (isProgram(path)) return isInOurLanguage(path, checkout) ? 6 : 0;
  if (isKindOfDocument(path)) return 1;
  if (isSettingsFile(path)) return 4;
  if (kindOf(path) === 'source' || span.text.endsWith('/')) return 3;
  return kindOf(path) === 'data' ? 2 : 0;
}

/** How much of the way to it is here. */
function pointsForFolder(mention: Mention, checkout: Checkout): number {
  const { path, bases } = mention;
  const isNested = path.includes('/');
  const isAnchored = isNested && hasTop(path, bases, checkout);
  const isUsual = startsAsUsual(mention);
  return pointsOf([
    [3, isAnchored],
    [3, isUsual],
    [-2, isNested && !isAnchored && !isUsual],
    // Such a folder is some tool's, which makes it when it runs.
    [-3, isNested && !isAnchored && !isUsual && /^\.(?!claude|\.)/.test(path)],
    [1, hasSiblings(path, bases, checkout)],
    // It may have moved there, or changed its extension.
    [2, kindOf(path) !== 'other' && checkout.endingIn(basename(path, extname(path))).length === 1],
  ]);
}

/** Whether the text is about the path, or only names it. */
function pointsForPlace({ path, span, sentence }: Mention, context: Context): number {
  const isFolder = span.text.endsWith('/');
  // A command cannot run without its file, but may well enter another checkout.
  if (!sentence) return isFolder ? 0 : 2;
  const isFirst = headsItem(span, sentence);
  const isPlain = sentence.prose[span.offset - sentence.offset] !== BLANK;
  // With no extension and no last slash, it may be no path at all.
  const isUnmarked = kindOf(path) === 'other' && !isFolder;
  const isInShortText = !isPlain && !isUnmarked && isShort(context.document);
  return pointsOf([
    [4, isPointedAt(span, sentence)],
    [2, isFirst],
    [4, isFirst && listsWhatIsHere(sentence, context)],
    [3, !isPlain && standsAmongWhatIsHere(span, sentence, context.checkout)],
    [2, isInShortText],
    [2, !isFirst && isBrief(sentence) && (isInShortText || (!isPlain && kindOf(path) === 'data'))],
    [-2, isPlain && !isFirst],
    [-4, isPlain && PROPER_NAME.test(path)],
    // "src/test split" is a choice of two.
    [-2, isPlain && isUnmarked],
    [-4, isUnmarked && NOT_FILES.test(sentence.prose)],
    [-4, isFolder && !path.includes('/') && isUnder(NOT_FILES, sentence)],
    [-3, isAside(span, sentence)],
    [-5, !hasUsualTop(path) && followsOuterFolder(span, sentence)],
    [-4, !isProgram(path) && isListedInMissingFolder(sentence, context.checkout)],
    [-6, illustrates(span, sentence)],
  ]);
}

function startsAsUsual({ path, span }: Mention): boolean {
  return hasUsualTop(path) && /[/\\]/.test(span.text);
}

function pointsOf(signs: [points: number, isShown: boolean][]): number {
  return signs.reduce((total, [points, isShown]) => (isShown ? total + points : total), 0);
}

function isInOurLanguage(path: string, checkout: Checkout): boolean {
  const pattern = JAVASCRIPT.test(path) ? JAVASCRIPT : new RegExp(`\\${extname(path)}$`);
  return ANY_LANGUAGE.test(path) || checkout.matching(pattern).length > 0;
}
