import picomatch from 'picomatch';
import type { Sentence, Span } from '../../read/markdown.ts';
import { headsItem, isAside } from '../../read/position.ts';
import { stanceOnPath } from '../../read/stance.ts';
import { ancestry } from '../../repository/checkout.ts';
import type { PathSuspect } from '../../suspect.ts';
import { type Context, homeFolders } from '../context.ts';
import { hasUsualTop, isOutput, isPlaceholder, kindOf, topOf } from './shape.ts';

const GLOB = /^(?![@/])(?=.*\*)(?=.*[a-z])(?=.*[./])[\w.*{},/-]{1,200}$/;
/** A placeholder, a way out of the checkout, a regular expression, or a range of numbers. */
const NOT_GLOB = /\{[^,]*\}|\.\.|\.\*[a-z]|(?:^|\/)\d+-\d/;
/** More would let a pattern take exponential time. */
const MOST_STARS = 8;

/** A suspect, if a code span is a glob that matches no file, from any folder. */
export function checkGlob(span: Span, sentence: Sentence, context: Context): PathSuspect | null {
  const path = span.text.replace(/^\.\/|\/$/g, '');
  if (!GLOB.test(path) || path.split('*').length > MOST_STARS || NOT_GLOB.test(path)) return null;
  // `Acme.Core.*` is a namespace.
  if (!path.includes('/') && kindOf(path) === 'other' && !path.startsWith('*.')) return null;
  if (isOutput(path) || matchOf(path, context.checkout.files) !== undefined) return null;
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

/** The first of the files that the glob matches, or that lies in a folder that it matches. */
export function matchOf(glob: string, files: Iterable<string>): string | undefined {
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
