import { importsIn } from '../../read/documents.ts';
import type { Block, Sentence, Span } from '../../read/markdown.ts';
import { stanceOnFilesIn, stanceOnPath } from '../../read/stance.ts';
import { resolveFrom } from '../../repository/checkout.ts';
import { doubted, type PathSuspect } from '../../suspect.ts';
import { type Context, homeFolders } from '../context.ts';
import { isOutput, isPlaceholder, isProduct, kindOf, toPath, topOf } from './shape.ts';

/** Returns the links and `@` imports of a sentence that lead nowhere. */
export function checkLinks(sentence: Sentence, context: Context): PathSuspect[] {
  return [
    ...sentence.links.map((span) => {
      const suspect = checkLink(span, context);
      return suspect && stanceOnPath(span, sentence) !== 'absent' ? suspect : null;
    }),
    ...importsIn(sentence).map((span) => checkImport(span, sentence, context)),
  ].filter((suspect) => suspect !== null);
}

/** Checks the nodes of a Mermaid chart that can be clicked. */
export function checkChartLinks(block: Block, context: Context): PathSuspect[] {
  if (block.language !== 'mermaid' || stanceOnFilesIn(block) !== 'present') return [];
  return block.lines.flatMap(({ text, offset }) => {
    const [, start = '', target] = /^(\s*click \w+ (?:href )?")([^"]+)"/.exec(text) ?? [];
    return target === undefined ? [] : (checkLink({ text: target, offset: offset + start.length }, context) ?? []);
  });
}

function checkLink(link: Span, context: Context): PathSuspect | null {
  if (/^(?:[a-z][\w+.-]*:|[#~]|\/\/)/i.test(link.text)) return null;
  const target = decoded(link.text.replace(/[#?].*|:\d+$/, ''));
  const fromRoot = target.startsWith('/');
  const path = target.replace(/^\/|^\.\/|\/$/g, '');
  if (!/[./]/.test(target) || /[<>{}$*]/.test(path)) return null;
  const suspect = checkExact('link', link, path, fromRoot ? [''] : homeFolders(context), context);
  // A site's own links start with a slash too, so only what looks like a file of this checkout is sure.
  const mayBeRoute = fromRoot && !(context.checkout.folders.has(topOf(path)) && kindOf(path) === 'source');
  return suspect && mayBeRoute ? doubted(suspect) : suspect;
}

function checkImport(span: Span, sentence: Sentence, context: Context): PathSuspect | null {
  const path = toPath(span.text);
  const isFile = path !== null && (span.text.startsWith('.') || (kindOf(path) !== 'other' && !isProduct(path)));
  // `@solana/web3.js` is a package.
  const isPackage = /^[a-z-]+\/[\w-]+\.js$/.test(span.text) && !context.checkout.folders.has(topOf(span.text));
  if (!isFile || isPackage || stanceOnPath(span, sentence) === 'absent') return null;
  const suspect = checkExact('import', span, path, homeFolders(context), context);
  // Within quotation marks it is part of a sample prompt.
  const quoted = sentence.prose.slice(0, span.offset - sentence.offset).split('"').length % 2 === 0;
  // Other agents find a file by its name alone, and their rules mention it so.
  const isByName = !path.includes('/') && !span.text.startsWith('.') && context.checkout.endingIn(path).length > 0;
  return suspect && (quoted || isByName) ? doubted(suspect) : suspect;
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
  if (places.length === 0 || isOutput(path) || places.some((each) => context.checkout.hasAsWritten(each, span.text)))
    return null;
  const proof = isPlaceholder(path) ? 'if-removed' : 'sure';
  return { kind: 'path', form, offset: span.offset, written: span.text, path, bases, floating: false, proof };
}

function decoded(url: string): string {
  try {
    return decodeURIComponent(url);
  } catch {
    return url;
  }
}
