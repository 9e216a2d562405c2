import { importsIn } from '../read/documents.ts';
import type { Sentence, Span } from '../read/markdown.ts';
import { phrases, type Stance, stanceOnPath } from '../read/wording.ts';
import { resolveFrom } from '../repository/checkout.ts';
import type { PathSuspect } from '../suspect.ts';
import { type Context, homeFolders, namedFolders } from './context.ts';
import { checkGlob } from './globs.ts';
import { proofFor } from './path-proof.ts';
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
} from './path-shape.ts';

const BARE_WORD = /(?<=^|[\s(（*"'|：，、])[\w.][\w./-]*(?:\.\w+|\/)(?=$|[\s)）*"'|,;:，、。]|\.(?:\s|$))/g;
/** Other things that are written with slashes. */
const NOT_FILES = phrases(
  'branch\\w*, routes?, endpoints?, urls?, imports?, methods?, prefix\\w*, labels?, scopes?, packages?',
);

/** The paths of a sentence that lead nowhere: in code spans, in plain words, in links and in imports. */
export function checkPaths(sentence: Sentence, context: Context): PathSuspect[] {
  const words = [...sentence.prose.matchAll(BARE_WORD)]
    .map((match) => ({ text: match[0], offset: sentence.offset + match.index }))
    .filter((word) => !isLinkLabel(word, sentence));
  const code = sentence.code.filter((span) => !isLinkLabel(span, sentence));
  return [
    ...code.map((span) => checkGlob(span, sentence, context) ?? checkMention(span, sentence, context, true)),
    ...words.map((span) => checkMention(span, sentence, context, false)),
    ...sentence.links.map((span) => checkLink(span, sentence, context)),
    ...importsIn(sentence).map((span) => checkImport(span, sentence, context)),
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
  if (places.length === 0 || places.some((place) => checkout.has(place))) return null;
  const anchored = resolveFrom(bases, topOf(path)).some((top) => checkout.folders.has(top));
  const elsewhere = checkout.endingIn(path).length > 0;
  if (elsewhere && !anchored) return null;
  const doubtful = elsewhere || stance === 'possible' || isPlaceholder(path) || mayBeOutput(path) || isLookalike(path);
  const proof = doubtful ? 'if-removed' : proofFor(span.text, path, anchored, checkout);
  // That some folder once held a `config.json` or an `origin/main` says nothing about this mention.
  const distinct = path.includes('/')
    ? kindOf(path) !== 'other'
    : kindOf(path) === 'source' && !isKindOfDocument(path) && stance === 'present';
  const floating = !elsewhere && (distinct || (span.text.endsWith('/') && stance === 'present'));
  return { kind: 'path', form: 'inline', ...place(span), path, bases, floating, proof };
}

function checkMention(span: Span, sentence: Sentence, context: Context, inCode: boolean): PathSuspect | null {
  if (span.text.startsWith('/') && kindOf(span.text) !== 'other') {
    // Most likely a route or a system file, unless git knew it at the top of the checkout.
    const rooted = { text: span.text.slice(1), offset: span.offset + 1 };
    const suspect = checkPath(rooted, [''], stanceOnPath(span, sentence), context);
    return suspect && { ...suspect, floating: false, proof: 'if-removed' };
  }
  if (!/[./\\]|file$/.test(span.text) || toPath(span.text) === null) return null;
  const home = homeFolders(context);
  // Most mentions are sound, and are cleared before the words around them are read.
  const first = checkPath(span, home, 'present', context);
  if (!first) return null;
  const named = namedFolders(context, sentence, sentence.earlier + sentence.text);
  const suspect = checkPath(span, [...new Set([...home, ...named])], stanceOnPath(span, sentence), context);
  if (!suspect) return null;
  const hasExtension = kindOf(suspect.path) !== 'other';
  if (!inCode && !hasExtension && !suspect.path.includes('/')) return null;
  // TypeScript imports its own files by the names of their outputs.
  const imported = /\bimport/i.test(sentence.prose) && suspect.path.endsWith('.js');
  if (imported && context.checkout.endingIn(suspect.path.replace(/js$/, 'ts')).length > 0) return null;
  const unlikeFile = !hasExtension && !span.text.endsWith('/') && NOT_FILES.test(sentence.prose);
  // Bold, or at the start of a bullet, a heading or a row, a word is as good as code.
  const standsOut =
    sentence.text.includes(`**${span.text}**`) ||
    /^[#|\s]*$/.test(sentence.earlier + sentence.text.slice(0, span.offset - sentence.offset));
  const proseWord =
    !inCode &&
    !(standsOut && kindOf(suspect.path) === 'source') &&
    !hasUsualTop(suspect.path) &&
    !(suspect.proof === 'sure' && suspect.path.includes('/'));
  const proof = unlikeFile || proseWord || illustrates(span, sentence) ? 'if-removed' : suspect.proof;
  return { ...suspect, proof, nearby: sentence.earlier + sentence.text };
}

/** Whether it follows the pattern of which it is a case, as `user.test.ts` may follow `*.test.ts`. */
function illustrates(span: Span, sentence: Sentence): boolean {
  return sentence.code.some(({ text, offset }) => {
    const ending = /(?:^|[*>}\]])([._-][\w.-]+)$/.exec(text)?.[1];
    return offset < span.offset && ending !== undefined && span.text.endsWith(ending);
  });
}

function checkLink(link: Span, sentence: Sentence, context: Context): PathSuspect | null {
  if (/^(?:[a-z][\w+.-]*:|[#~]|\/\/)/i.test(link.text)) return null;
  const target = decoded(link.text.replace(/[#?].*|:\d+$/, ''));
  // A site's own links start with a slash too, so only what looks like a file of this checkout counts.
  const fromRoot = target.startsWith('/');
  const path = target.replace(/^\/|^\.\/|\/$/g, '');
  if (fromRoot && !(context.checkout.folders.has(topOf(path)) && kindOf(path) === 'source')) return null;
  if (!/[./]/.test(target) || /[<>{}$*]/.test(path) || stanceOnPath(link, sentence) === 'absent') return null;
  return checkExact('link', link, path, fromRoot ? [''] : homeFolders(context), context);
}

function checkImport(span: Span, sentence: Sentence, context: Context): PathSuspect | null {
  const path = toPath(span.text);
  const isFile = path !== null && (span.text.startsWith('.') || (kindOf(path) !== 'other' && !isProduct(path)));
  if (!isFile || stanceOnPath(span, sentence) === 'absent') return null;
  const suspect = checkExact('import', span, path, homeFolders(context), context);
  // Within quotation marks it is part of a sample prompt.
  const quoted = sentence.prose.slice(0, span.offset - sentence.offset).split('"').length % 2 === 0;
  return suspect && quoted ? { ...suspect, proof: 'if-removed' } : suspect;
}

/** Links and imports are followed by programs, which do not look around. */
function checkExact(
  form: 'link' | 'import',
  span: Span,
  path: string,
  bases: string[],
  context: Context,
): PathSuspect | null {
  const places = resolveFrom(bases, path);
  if (places.length === 0 || isOutput(path) || places.some((each) => context.checkout.has(each))) return null;
  const proof = isPlaceholder(path) ? 'if-removed' : 'sure';
  return { kind: 'path', form, ...place(span), path, bases, floating: false, proof };
}

/** The link's target is checked in its stead. */
function isLinkLabel(span: Span, sentence: Sentence): boolean {
  return /^`?\]\(/.test(sentence.text.slice(span.offset - sentence.offset + span.text.length));
}

function place(span: Span): Pick<PathSuspect, 'offset' | 'written'> {
  return { offset: span.offset, written: span.text };
}

function decoded(url: string): string {
  try {
    return decodeURIComponent(url);
  } catch {
    return url;
  }
}
