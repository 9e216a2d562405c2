import type { Sentence, Span } from '../../read/markdown.ts';
import { anyOf } from '../../read/phrases.ts';
import { wordsAround } from '../../read/position.ts';
import { packageKey } from '../../repository/dependencies.ts';
import { kindOf } from '../paths/shape.ts';
import { ALSO_ENGLISH, KNOWN, UNDECLARED } from './known.ts';

/** A mention is a name that may be a package's, with the prose on each side of it. */
export interface Mention extends Span {
  inCode: boolean;
  before: string;
  after: string;
}

const PACKAGE_NAME = /^(?:@[a-z][\w-]*\/|[a-z.]+\.(?:com|org|io|in|dev|land)\/(?:[\w./-]+\/)?)?[a-z][\w.-]*[a-z\d]$/i;
const WORD = /(?<![\w./@-]|\{[\w,]*)(?:@[a-z][\w-]*\/)?[A-Za-z][\w-]*(?:\.(?:js|IO|io))?(?![\w/-]|\.\w)/g;
const GO_MODULE =
  /(?<![\w./@:-])(?:github\.com\/[\w.-]+|golang\.org\/x|gopkg\.in|go\.uber\.org|charm\.land)\/[\w.-]*\w(?:\/v\d+)?(?![\w/-])/g;
/** Matches up to two more words of a name such as "React Hook Form". */
const MORE_WORDS = /^( (?!CSS)[A-Z]\w+)( [A-Z]\w+)?/;
/** "Redux DevTools" is not Redux, though "Tailwind CSS" is Tailwind. */
const OTHER_PRODUCT = /^ (?!CSS|ORM|UI)[A-Z]/;
const ITEM_START = /(?:^|[:：,、，+|(]|\b(?:and|with|uses?|using|via) )[\s*[]*$/i;
const ITEM_END = anyOf(
  /^[\ufffc*\]]*\s*(?:$|[:：,、，+|(（).—–]|- )/,
  // Matches a version or a purpose.
  /^[\ufffc*]* (?:v?\d|for |and )/,
);

/** Returns the words of a sentence that could name something that a manifest declares. */
export function findNames(sentence: Sentence): Mention[] {
  return [...namesInCode(sentence), ...modulesInProse(sentence), ...namesInProse(sentence)].filter(
    ({ text }) => !UNDECLARED.has(text),
  );
}

/** Tells whether it stands by itself, as each name does in a list. */
export function isItem(mention: Mention): boolean {
  return startsItem(mention) && ITEM_END.test(mention.after);
}

export function startsItem({ before }: Mention): boolean {
  return ITEM_START.test(before);
}

function namesInCode(sentence: Sentence): Mention[] {
  return sentence.code
    .filter(({ text }) => PACKAGE_NAME.test(text) && kindOf(text.replace(/\.js$/, '')) === 'other')
    .map((span) => toMention(span, sentence, true));
}

function modulesInProse(sentence: Sentence): Mention[] {
  return [...sentence.prose.matchAll(GO_MODULE)].map(({ 0: text, index }) =>
    toMention({ text, offset: sentence.offset + index }, sentence, false),
  );
}

function namesInProse(sentence: Sentence): Mention[] {
  const mentions: Mention[] = [];
  let end = 0;
  for (const { 0: word, index } of sentence.prose.matchAll(WORD)) {
    if (index < end) continue;
    const [, second = '', third = ''] = MORE_WORDS.exec(sentence.prose.slice(index + word.length)) ?? [];
    const known = [word + second + third, word + second, word].find((name) => KNOWN.has(packageKey(name)));
    if (!known && !/^[A-Z@].{3}|-/.test(word) && sentence.prose[index - 1] !== '*') continue;
    const mention = toMention({ text: known ?? word, offset: sentence.offset + index }, sentence, false);
    end = index + mention.text.length;
    if (isName(mention, known !== undefined)) mentions.push(mention);
  }
  return mentions;
}

/** A name is a known one, or a word that stands where a library's name would. */
function isName(mention: Mention, isKnown: boolean): boolean {
  const { text, before, after } = mention;
  // "Y-up" is not Yup, nor KEY_V Keyv.
  if (OTHER_PRODUCT.test(after) || /^\w-|^[A-Z]+_/.test(text)) return false;
  return isKnown ? !ALSO_ENGLISH.has(text) || before.endsWith('**') : !before.startsWith('#') && startsItem(mention);
}

function toMention(span: Span, sentence: Sentence, inCode: boolean): Mention {
  const [before, after] = wordsAround(span, sentence);
  return { ...span, inCode, before, after };
}
