import type { Sentence, Span } from '../../read/markdown.ts';
import { isMarked, wordsAround } from '../../read/position.ts';
import { stanceOn } from '../../read/stance.ts';
import { isExample, isForeign } from '../../repository/checkout.ts';
import { packageKey } from '../../repository/dependencies.ts';
import type { RemovedLine } from '../../repository/history.ts';
import { requiredBy } from '../../repository/manifest-lines.ts';
import type { NameSuspect } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { ALSO_SERVICE, UNDECLARED } from './known.ts';
import { suspectPackage } from './undeclared.ts';

const NAME = /(?<![\w./@-])@?[a-z](?:[\w./-]*\w)(?![\w/-])/gi;
const INTRODUCED = /\b(?:us(?:e|es|ing)|with|via|by|in|on|through)[\s*[]+$/i;
const SET_OFF_BEFORE = /(?:^|[^\w\s]|\band )\s*$/;
const SET_OFF_AFTER = /^\s*(?:$|[^\w\s]|v?\d|(?:for|and)\b)/;
const SHORTEST_NAME = 3;

/** The names of all that these removed lines of manifests required, by `packageKey`. */
export function formerPackages(lines: RemovedLine[]): Map<string, string> {
  const names = lines.filter(({ file }) => !isForeign(file) && !isExample(file)).flatMap(requiredBy);
  return new Map(names.map((name) => [packageKey(name), name]));
}

/** The packages that a sentence names, in whatever words, and that the project had and has no more. */
export function checkFormerPackages(sentence: Sentence, context: Context): NameSuspect[] {
  return [...sentence.text.matchAll(NAME)].flatMap(({ 0: text, index }) => {
    const key = packageKey(text);
    const name = context.former.get(key);
    if (name === undefined || context.dependencies.named(key).length > 0 || mayMeanOther(text, context)) return [];
    const span = { text, offset: sentence.offset + index };
    if (isPlainWord(span, sentence) || stanceOn(span, sentence) === 'absent') return [];
    // A name may outlive its package as that of a service, or of what another package brings. Code would name that.
    const proof = 'if-all-gone';
    const spellings = [name, text, name.replaceAll('-', '_')];
    return suspectPackage(span, proof, context).map((each) => ({ ...each, spellings, proof }));
  });
}

/** In "event predicates for streams", nothing marks the word as a name. */
function isPlainWord(span: Span, sentence: Sentence): boolean {
  if (!/^[a-z]+$/i.test(span.text) || isMarked(span, sentence)) return false;
  const [before, after] = wordsAround(span, sentence);
  return !INTRODUCED.test(before) && !(SET_OFF_BEFORE.test(before) && SET_OFF_AFTER.test(after));
}

function mayMeanOther(name: string, { checkout }: Context): boolean {
  const isProvided = UNDECLARED.has(name.toLowerCase()) || ALSO_SERVICE.has(packageKey(name));
  return isProvided || name.length < SHORTEST_NAME || checkout.endingIn(name).length > 0;
}
