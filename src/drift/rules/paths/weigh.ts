// This file weighs how surely a missing path was meant as one of this project's. Each sign adds points or takes them
// away. Most points are the rounded weights of a logistic regression; docs/figures.md has their accuracy.

import { basename, extname } from 'node:path/posix';
import { sumOf } from '../../../core/lists.ts';
import { isShort } from '../../read/documents.ts';
import type { Sentence, Span } from '../../read/markdown.ts';
import { anyOf, FILES_SECTION, NOT_FILES } from '../../read/phrases.ts';
import { headsItem, isAside, isBrief, isGivenAsPlace, isMarked, isPointedAt, isUnder } from '../../read/position.ts';
import { type Checkout, nameOf, parentOf, resolveFrom } from '../../repository/checkout.ts';
import type { PathSuspect, Proof } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { hasUsualTop, isKindOfDocument, isProgram, isSettingsFile, kindOf, meantBySlip, topOf } from './shape.ts';
import {
  followsOuterFolder,
  headsRowAmongReal,
  illustrates,
  isAlternative,
  isListedInMissingFolder,
  looksOutside,
  othersInSection,
  othersInSentence,
} from './surroundings.ts';

/** A mention is a missing path, and the folders that it may start from. One in a command has no sentence. */
export interface Mention {
  span: Span;
  path: string;
  bases: string[];
  sentence?: Sentence;
}

/** This many points are enough to report a path, unless code names it. */
const LIKELY = 4;
/** This many points are enough whatever the code names. */
const SURE = 10;

/** A project in any language may have one of these. */
const ANY_LANGUAGE = /\.(sh|bat|ps1|sql|prisma|graphql|proto|css)$/;
const JAVASCRIPT = /\.[cm]?[jt]sx?$|(^|\/)package\.json$/;
/** In prose, these name a product or a convention. */
const PROPER_NAME = anyOf(
  /^[A-Z]\w*\.(?:js|py)$/,
  /^(?:[Ss]ub-)?(?:CLAUDE|Claude|AGENTS?|Agents?|GEMINI|Gemini|SKILL)\.md$/,
);
const RUN_AS_PATH = /^(?:\.|bin|scripts)\//;
const TEST = /(?<![a-z])(?:test|spec)/;
/** Nobody makes up such a name for an example. */
const THREE_WORDS = /[a-z]{2}(?:[-_A-Z][a-z]{2,}){2}/;

/** Returns what it takes to report a missing path that the text takes to be there. */
export function weigh(mention: Mention, context: Context): Pick<PathSuspect, 'proof' | 'isLoose'> {
  const { path, span } = mention;
  // `shop.jobs.queue`, `config/options.Map` and `release/v1.2` are names, not paths.
  const isName = kindOf(path) === 'other' && !isSettingsFile(path) && !/[/\\][^./\\]*$/.test(span.text);
  if (isName) return { proof: 'if-removed' };
  const { checkout } = context;
  const meant = findSlip(mention, checkout);
  const points =
    pointsForName(mention, checkout) +
    pointsForFolder(mention, checkout) +
    pointsForSlip(mention, meant) +
    pointsInText(mention, context);
  return {
    proof: chooseProof(points),
    isLoose: !isInInventory(mention) && !meant && !(points >= SURE && isSentTo(mention, checkout)),
  };
}

export function hasTop(path: string, bases: string[], checkout: Checkout): boolean {
  return resolveFrom(bases, topOf(path)).some((top) => checkout.folders.has(top));
}

/** Tells whether files of its type are kept in its folder, as opposed to made there. */
export function hasSiblings(path: string, bases: string[], checkout: Checkout): boolean {
  return kindOf(path) !== 'other' && resolveFrom(bases, path).some((place) => checkout.keepsItsType(place));
}

/** A row that starts with a path is about that path, so it is wrong even if there never was one. */
function isInInventory({ span, sentence }: Mention): boolean {
  return (
    sentence !== undefined &&
    headsItem(span, sentence) &&
    !span.text.startsWith('../') &&
    !followsOuterFolder(span, sentence) &&
    !looksOutside(sentence)
  );
}

/** Returns the real path that it is a slip for. A sentence that names both gives a choice instead. */
function findSlip({ path, bases, sentence }: Mention, checkout: Checkout): string | undefined {
  const meant = meantBySlip(path, bases, checkout);
  return meant && sentence?.code.some(({ text }) => `/${meant}`.endsWith(`/${text}`)) ? undefined : meant;
}

/** Tells whether the reader is told to read or run it, in a folder that is here. */
function isSentTo({ path, span, bases, sentence }: Mention, checkout: Checkout): boolean {
  const isPlaced = !path.includes('/') || hasTop(path, bases, checkout);
  return isPlaced && (!sentence || isPointedAt(span, sentence) || (isBrief(sentence) && kindOf(path) !== 'other'));
}

function chooseProof(points: number): Proof {
  if (points >= SURE) return 'sure';
  return points >= LIKELY ? 'unless-in-code' : 'if-removed';
}

/** People write programs, where programs write data and fill folders. */
function pointsForName({ path, span }: Mention, checkout: Checkout): number {
  const kind = kindOf(path);
  const isSettings = isSettingsFile(path);
  const isFolder = span.text.endsWith('/');
  return pointsOf([
    [4, isProgram(path)],
    [-5, isProgram(path) && !isInOurLanguage(path, checkout)],
    [4, isSettings],
    [
      1,
      isFolder ||
        (kind === 'other' && RUN_AS_PATH.test(span.text)) ||
        (kind !== 'other' && !isProgram(path) && !isSettings && !isKindOfDocument(path)),
    ],
    // With no extension and no last slash, it may be no path at all.
    [-3, kind === 'other' && !isFolder && !isSettings && !RUN_AS_PATH.test(span.text)],
    [3, isProgram(path) && TEST.test(nameOf(path))],
    [2, THREE_WORDS.test(nameOf(path))],
    // A file of the same name may be this one, moved or with another extension.
    [2, kind !== 'other' && checkout.endingIn(basename(path, extname(path))).length > 0],
  ]);
}

/** A path gets points for how much of the way to it is here. */
function pointsForFolder({ path, span, bases }: Mention, checkout: Checkout): number {
  const isNested = path.includes('/');
  const isAnchored = isNested && hasTop(path, bases, checkout);
  const isUsual = hasUsualTop(path) && /[/\\]/.test(span.text);
  const isStrange = isNested && !isAnchored && !isUsual;
  return pointsOf([
    [4, isUsual],
    [2, isAnchored],
    [-2, isStrange],
    // Such a folder is some tool's, which makes it when it runs.
    [-3, isStrange && /^\.(?!claude|\.)/.test(path)],
    [2, isNested && checkout.endingIn(parentOf(path)).length > 0],
    [3, hasSiblings(path, bases, checkout)],
  ]);
}

/** Only a slip in a folder's name counts, and only in what is plainly a path. */
function pointsForSlip({ path, span }: Mention, meant: string | undefined): number {
  const isPlainPath = path.includes('/') && (kindOf(path) !== 'other' || span.text.endsWith('/'));
  return pointsOf([[10, isPlainPath && meant !== undefined && nameOf(meant) === nameOf(path)]]);
}

function pointsInText({ path, span, sentence }: Mention, context: Context): number {
  // A command cannot run without its file, but may well enter another checkout.
  if (!sentence) return span.text.endsWith('/') ? 0 : 3;
  return pointsForWording(path, span, sentence, context) + pointsForCompany(path, span, sentence, context);
}

/** A path gets points if the text is about it, and loses them if the text only names it. */
function pointsForWording(path: string, span: Span, sentence: Sentence, { document }: Context): number {
  const isFolder = span.text.endsWith('/');
  const isFirst = headsItem(span, sentence);
  const isPlain = !isMarked(span, sentence);
  const isUnmarked = kindOf(path) === 'other' && !isFolder;
  const isInShortText = !isPlain && !isUnmarked && isShort(document);
  return pointsOf([
    [4, isPointedAt(span, sentence)],
    [2, isGivenAsPlace(span, sentence)],
    [1, isFirst],
    [3, sentence.text.startsWith('#') || (isFirst && sentence.text.startsWith('|'))],
    [2, isUnder(FILES_SECTION, sentence)],
    [2, isInShortText],
    [3, isInShortText && document.folder === '' && isBrief(sentence)],
    [-2, document.folder !== ''],
    [-3, isPlain && !(isBrief(sentence) && isProgram(path)) && !isSettingsFile(path)],
    [-4, isPlain && PROPER_NAME.test(path)],
    // "src/test split" is a choice of two.
    [-2, isPlain && isUnmarked],
    [-4, isUnmarked && NOT_FILES.test(sentence.prose)],
    [-4, isFolder && !path.includes('/') && isUnder(NOT_FILES, sentence)],
    [-3, isAside(span, sentence)],
  ]);
}

/** A path is as much this project's as those around it. */
function pointsForCompany(path: string, span: Span, sentence: Sentence, context: Context): number {
  const beside = othersInSentence(span, sentence, context.checkout);
  const around = othersInSection(path, sentence, context);
  // A short text can be all wrong.
  const isLong = !isShort(context.document);
  return pointsOf([
    [7, headsRowAmongReal(span, sentence, context)],
    [3, beside.found >= 2 && beside.found === beside.named],
    [-2, isLong && beside.named > 0 && beside.found === 0],
    [1, around.found >= 2 && around.found >= (around.named * 2) / 3],
    [-4, isLong && around.named >= 2 && around.found <= around.named / 3],
    [-4, looksOutside(sentence)],
    [-3, !hasUsualTop(path) && followsOuterFolder(span, sentence)],
    [-4, !isProgram(path) && isListedInMissingFolder(sentence, context.checkout)],
    [-6, illustrates(span, sentence) || isAlternative(span, sentence, context.checkout)],
  ]);
}

function pointsOf(signs: [points: number, isShown: boolean][]): number {
  return sumOf(signs, ([points, isShown]) => (isShown ? points : 0));
}

function isInOurLanguage(path: string, checkout: Checkout): boolean {
  // In a TypeScript project, `marked.js` is a library.
  if (/^[^/.]+\.js$/.test(path)) return checkout.matching(/\.jsx?$/).length > checkout.matching(/\.tsx?$/).length;
  const pattern = JAVASCRIPT.test(path) ? JAVASCRIPT : new RegExp(`\\${extname(path)}$`);
  return ANY_LANGUAGE.test(path) || checkout.matching(pattern).length > 0;
}
