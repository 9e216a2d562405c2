import { NOT_FILES } from '../../read/cues.ts';
import type { Sentence, Span } from '../../read/markdown.ts';
import { anyOf } from '../../read/phrases.ts';
import { headsItem, isAside, isBrief, isPointedAt, isUnder } from '../../read/position.ts';
import type { Stance } from '../../read/stance.ts';
import { nameOf, parentOf, resolveFrom } from '../../repository/checkout.ts';
import type { PathSuspect, Proof } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { hasUsualTop, isPlaceholder, isSettingsFile, kindOf, mayBeOutput } from './shape.ts';

/** A missing path, where a sentence mentions it. */
interface Mention {
  suspect: PathSuspect;
  span: Span;
  sentence: Sentence;
  stance: Stance;
  inCode: boolean;
}

/** In prose, these name a product or a convention. */
const PROPER_NAME = anyOf(/^[A-Z]\w*\.js$/, /^(?:CLAUDE|Claude|AGENTS|Agents|GEMINI|Gemini|SKILL)\.md$/);
/** At home, behind a variable, or at the root of the disk. */
const OUTER_ROOT = anyOf(/~/, /\$\{?\w+\}?|%\w+%|\{\w+\}/, /\/(?:etc|var|opt|usr|home|tmp|mnt|Users)/);
/** A path from there that does not end in a file's name. */
const OUTER_FOLDER = new RegExp(String.raw`(?<![\w.])(?:${OUTER_ROOT.source})/(?![\w./-]*\w\.[a-z]+\b(?!/))`);
/** Any project may have a `core.rs`, and few a `session_state.py`. */
const COMPOUND_NAME = /^[a-zA-Z]+(?:[_-][a-z]|[a-z][A-Z])[^/]*$/;
const FOLDER_ITEM = /^[#|*`\s]*([\w./-]+)\/(?![\w.])/;

const folderSections = new WeakMap<Context, Set<string | undefined>>();

/** What it takes to report a missing path, once its place in the sentence is added to its shape. */
export function weigh(mention: Mention, context: Context): Proof {
  const { suspect, span, sentence, inCode } = mention;
  if (illustrates(span, sentence)) return 'if-removed';
  if (!isRooted(suspect, context) && isAdrift(mention, context)) return 'if-removed';
  if (isNamedFolder(mention, context)) return 'unless-in-code';
  if (kindOf(suspect.path) === 'other' && !span.text.endsWith('/') && NOT_FILES.test(sentence.prose))
    return 'if-removed';
  return inCode ? suspect.proof : proofInProse(suspect, sentence);
}

/** What the text points at, or lists as a program file, is the project's own with or without its folder. */
export function isLoose({ suspect, span, sentence }: Mention, context: Context): boolean {
  const isClaimed = isPointedAt(span, sentence) || (isProgram(suspect.path) && headsItem(span, sentence));
  return !isClaimed && !isRooted(suspect, context);
}

function isProgram(path: string): boolean {
  return kindOf(path) === 'source' && !path.endsWith('.md');
}

/** Whether it starts where this project keeps things, and so can be no other's. */
function isRooted({ path, written, bases }: PathSuspect, { checkout }: Context): boolean {
  if (!written.includes('/')) return false;
  return (
    hasUsualTop(path) ||
    (path.includes('/') && resolveFrom(bases, parentOf(path)).some((folder) => checkout.folders.has(folder)))
  );
}

/** Whether nothing in the text ties a path that is not rooted to this project. */
function isAdrift({ suspect, span, sentence }: Mention, context: Context): boolean {
  if (followsOuterFolder(span, sentence)) return true;
  if (isAside(span, sentence) && !(isProgram(suspect.path) && COMPOUND_NAME.test(suspect.path))) return true;
  if (!isProgram(suspect.path) && isListedInMissingFolder(sentence, context)) return true;
  const isBareData = kindOf(suspect.path) === 'data' && !suspect.path.includes('/') && !isSettingsFile(suspect.path);
  return isBareData && !isBrief(sentence) && !headsItem(span, sentence) && !isPointedAt(span, sentence);
}

/** The folder that introduces a list stands for all that is in it. */
function isListedInMissingFolder({ leads }: Sentence, { checkout }: Context): boolean {
  const [, folder] = /`\/?([^`\s]+)\/`[^`]*$/.exec(leads.at(-1) ?? '') ?? [];
  return folder !== undefined && checkout.endingIn(folder.replace(/^\.\//, '')).length === 0;
}

/** A name with a last slash is a folder where something is said to be, or where it heads an item as other folders do. */
function isNamedFolder({ suspect: { path }, span, sentence, stance }: Mention, context: Context): boolean {
  if (stance !== 'present' || !/^\w[\w-]*\/$/.test(span.text) || isPlaceholder(path) || mayBeOutput(path)) return false;
  if (context.checkout.endingIn(path).length > 0 || isUnder(NOT_FILES, sentence)) return false;
  if (!headsItem(span, sentence)) return isPointedAt(span, sentence);
  return sectionsListingFolders(context).has(sentence.headings.at(-1));
}

/** The headings under which some item starts with a folder that is there. */
function sectionsListingFolders(context: Context): Set<string | undefined> {
  const known = folderSections.get(context);
  if (known) return known;
  const items = context.document.sentences.filter(({ text }) => {
    const [, name] = FOLDER_ITEM.exec(text) ?? [];
    return name !== undefined && context.checkout.endingIn(name).length > 0;
  });
  const sections = new Set(items.map(({ headings }) => headings.at(-1)));
  folderSections.set(context, sections);
  return sections;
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
  const isFile = kindOf(path) === 'source' || headsItem({ text: written, offset }, sentence);
  return isFile && !PROPER_NAME.test(nameOf(path)) ? 'unless-in-code' : 'if-removed';
}

/** What comes after `~/.config/shop/`, or in a list below it, may well lie in it. */
function followsOuterFolder(span: Span, { headings, leads, earlier, text, offset }: Sentence): boolean {
  const labels = [headings.at(-1) ?? '', ...leads, earlier, text.slice(0, span.offset - offset)];
  return labels.some((label) => OUTER_FOLDER.test(label));
}

/** Whether it follows the pattern of which it is a case, as `user.test.ts` may follow `*.test.ts`. */
function illustrates(span: Span, sentence: Sentence): boolean {
  return sentence.code.some(({ text, offset }) => {
    const ending = /(?:^|[*>}\]])([._-][\w.-]+)$/.exec(text)?.[1];
    return offset < span.offset && ending !== undefined && span.text.endsWith(ending);
  });
}
