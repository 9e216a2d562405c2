import { NOT_FILES } from '../../read/cues.ts';
import type { Sentence, Span } from '../../read/markdown.ts';
import { anyOf } from '../../read/phrases.ts';
import { isAside, isUnder, type Stance, stanceOnPath, wordsAround } from '../../read/stance.ts';
import { nameOf, parentOf, resolveFrom } from '../../repository/checkout.ts';
import { doubted, type PathSuspect, type Proof } from '../../suspect.ts';
import { type Context, homeFolders, namedFolders } from '../context.ts';
import { checkGlob } from './globs.ts';
import { proofFor } from './proof.ts';
import {
  hasUsualTop,
  isKindOfDocument,
  isLookalike,
  isOutput,
  isPlaceholder,
  isProduct,
  kindOf,
  mayBeOutput,
  toPath,
  topOf,
} from './shape.ts';

const BARE_WORD = new RegExp(
  [
    /(?<=^|(?<![\w/])\*|[\s(（"'|：，、\p{Script=Han}\p{Script=Hiragana}])/u,
    // It has an extension or a slash.
    /[\w.][\w./-]*(?:\.\w+|\/(?:[\w-]*\w)?)/u,
    // Korean, Japanese and Chinese go on without a space.
    /(?=$|[\s)*"'|,;:]|\.(?:\s|$)|(?<!\/)\P{ASCII})/u,
  ]
    .map((part) => part.source)
    .join(''),
  'gu',
);
/** In prose, these name a product or a convention. */
const PROPER_NAME = anyOf(/^[A-Z]\w*\.js$/, /^(?:CLAUDE|Claude|AGENTS|Agents|GEMINI|Gemini|SKILL)\.md$/);
/** A folder that is not in the checkout: at home, at the root of the disk, or behind a variable. */
const OUTER_FOLDER =
  /(?<![\w.])(?:~|\$\{?\w+\}?|%\w+%|\{\w+\}|\/(?:etc|var|opt|usr|home|tmp|mnt|Users))\/(?![\w./-]*\w\.[a-z]+\b(?!\/))/;

/** The paths of a sentence that lead nowhere, in code spans and in plain words. */
export function checkPaths(sentence: Sentence, context: Context): PathSuspect[] {
  const words = [...sentence.prose.matchAll(BARE_WORD)]
    .map((match) => ({ text: match[0], offset: sentence.offset + match.index }))
    .filter((word) => !isLinkLabel(word, sentence));
  const code = sentence.code.filter((span) => !isLinkLabel(span, sentence));
  return [
    ...code.map((span) => checkGlob(span, sentence, context) ?? checkMention(span, sentence, context, true)),
    ...words.map((span) => checkMention(span, sentence, context, false)),
  ].filter((suspect) => suspect !== null);
}

/**
 * A suspect, unless the path exists from one of the folders. One that only exists deeper in the checkout is
 * taken to be written from there, until git shows that it once stood where the text says.
 */
export function checkPath(span: Span, bases: string[], stance: Stance, context: Context): PathSuspect | null {
  const { checkout } = context;
  const path = toPath(span.text);
  if (path === null || stance === 'absent' || isOutput(path) || isProduct(path)) return null;
  const places = resolveFrom(bases, path);
  if (places.length === 0 || places.some((place) => checkout.hasAsWritten(place, span.text))) return null;
  const anchored = resolveFrom(bases, topOf(path)).some((top) => checkout.folders.has(top));
  const elsewhere = checkout.endingIn(path).some((each) => checkout.hasAsWritten(each, span.text));
  if (elsewhere && !anchored) return null;
  const doubtful = elsewhere || stance === 'possible' || isPlaceholder(path) || mayBeOutput(path) || isLookalike(path);
  const proof = doubtful ? 'if-removed' : proofFor(span.text, path, anchored, checkout);
  // That some folder once held a `config.json` or an `origin/main` says nothing about this mention.
  const distinct = path.includes('/')
    ? kindOf(path) !== 'other'
    : kindOf(path) === 'source' && !isKindOfDocument(path) && stance === 'present';
  const floating = !elsewhere && (distinct || (span.text.endsWith('/') && stance === 'present'));
  return { kind: 'path', form: 'inline', offset: span.offset, written: span.text, path, bases, floating, proof };
}

function checkMention(span: Span, sentence: Sentence, context: Context, inCode: boolean): PathSuspect | null {
  if (span.text.startsWith('/')) return checkFromTop(span, sentence, context);
  if (!/[./\\]|file$/.test(span.text)) return null;
  const home = homeFolders(context);
  // Most mentions are sound, and are cleared before the words around them are read.
  if (!checkPath(span, home, 'present', context)) return null;
  const nearby = sentence.earlier + sentence.text;
  const bases = [...new Set([...home, ...namedFolders(context, sentence, nearby)])];
  const stance = stanceOnPath(span, sentence);
  // Any project may once have had a `package-lock.json`.
  if (stance === 'possible' && kindOf(span.text) === 'data' && !span.text.includes('/')) return null;
  const suspect = checkPath(span, bases, stance, context);
  if (!suspect || (!inCode && kindOf(suspect.path) === 'other' && !span.text.includes('/'))) return null;
  // TypeScript imports its own files by the names of their outputs.
  const imported = /\bimport/i.test(sentence.prose) && suspect.path.endsWith('.js');
  if (imported && context.checkout.endingIn(suspect.path.replace(/js$/, 'ts')).length > 0) return null;
  if (followsOuterFolder(span, sentence) || isListedInMissingFolder(sentence, context))
    return { ...doubted(suspect), nearby };
  if (!isRooted(suspect, context) && isAside(span, sentence)) return { ...doubted(suspect), nearby };
  if (stance === 'present' && isListedFolder(suspect, sentence, context)) {
    return { ...suspect, proof: 'unless-in-code', nearby };
  }
  const unlikeFile = kindOf(suspect.path) === 'other' && !span.text.endsWith('/') && NOT_FILES.test(sentence.prose);
  if (unlikeFile || illustrates(span, sentence)) return { ...doubted(suspect), nearby };
  return { ...suspect, proof: inCode ? suspect.proof : proofInProse(suspect, sentence), nearby };
}

/** Most likely a route or a system file, unless it names a source file in a folder at the top of the checkout. */
function checkFromTop(span: Span, sentence: Sentence, context: Context): PathSuspect | null {
  const rooted = { text: span.text.slice(1), offset: span.offset + 1 };
  if (kindOf(span.text) === 'other' && !rooted.text.startsWith('src/')) return null;
  const suspect = checkPath(rooted, [''], stanceOnPath(span, sentence), context);
  if (!suspect) return null;
  const isOurs = context.checkout.folders.has(topOf(suspect.path)) && kindOf(span.text) !== 'data';
  return { ...(isOurs ? suspect : doubted(suspect)), floating: false };
}

/** Outside code, a word with a dot or a slash is less surely a path. */
function proofInProse(suspect: PathSuspect, sentence: Sentence): Proof {
  const { path, written, proof, offset } = suspect;
  if (proof === 'if-removed') return proof;
  // "src/test split" is a choice of two.
  if (kindOf(path) === 'other' && !written.endsWith('/')) {
    const isPlace = /\b(?:in|under|inside|at) $/.test(sentence.text.slice(0, offset - sentence.offset));
    return isPlace && hasUsualTop(path) ? proof : 'if-removed';
  }
  if (hasUsualTop(path) || (proof === 'sure' && path.includes('/'))) return proof;
  return kindOf(path) === 'source' && !PROPER_NAME.test(nameOf(path)) ? 'unless-in-code' : 'if-removed';
}

/** A name with a last slash that heads an item is a folder, if others of its section are. */
function isListedFolder({ path, written, offset }: PathSuspect, sentence: Sentence, context: Context): boolean {
  const [before] = wordsAround({ text: written, offset }, sentence);
  if (!written.endsWith('/') || /[^#|*\s]/.test(sentence.earlier + before) || isUnder(NOT_FILES, sentence))
    return false;
  if (isPlaceholder(path) || mayBeOutput(path) || /^\.|\//.test(path) || context.checkout.endingIn(path).length > 0)
    return false;
  const section = context.document.sentences.filter(({ headings }) => headings.at(-1) === sentence.headings.at(-1));
  return section.some(({ text }) => {
    const [, name] = /^[#|*`\s]*([\w./-]+)\/[*`\s:]/.exec(`${text} `) ?? [];
    return name !== undefined && context.checkout.endingIn(name).length > 0;
  });
}

function isRooted({ path, bases }: PathSuspect, { checkout }: Context): boolean {
  if (!path.includes('/')) return false;
  return hasUsualTop(path) || resolveFrom(bases, parentOf(path)).some((folder) => checkout.folders.has(folder));
}

/** What comes after `~/.config/shop/`, or in a list below it, may well lie in it. */
function followsOuterFolder(span: Span, { headings, leads, earlier, text, offset }: Sentence): boolean {
  const labels = [headings.at(-1) ?? '', ...leads, earlier, text.slice(0, span.offset - offset)];
  return labels.some((label) => OUTER_FOLDER.test(label));
}

/** The folder that introduces a list stands for all that is in it. */
function isListedInMissingFolder({ leads }: Sentence, { checkout }: Context): boolean {
  const [, folder] = /`\/?([\w.][\w./-]*)\/`\W*$/.exec(leads.at(-1) ?? '') ?? [];
  return folder !== undefined && checkout.endingIn(folder).length === 0;
}

/** Whether it follows the pattern of which it is a case, as `user.test.ts` may follow `*.test.ts`. */
function illustrates(span: Span, sentence: Sentence): boolean {
  return sentence.code.some(({ text, offset }) => {
    const ending = /(?:^|[*>}\]])([._-][\w.-]+)$/.exec(text)?.[1];
    return offset < span.offset && ending !== undefined && span.text.endsWith(ending);
  });
}

/** The link's target is checked in its stead. */
function isLinkLabel(span: Span, sentence: Sentence): boolean {
  return /^`?\]\(/.test(sentence.text.slice(span.offset - sentence.offset + span.text.length));
}
