import type { Sentence, Span } from '../../read/markdown.ts';
import { anyOf, phrases } from '../../read/phrases.ts';
import { isAside, isUnder, wordsAround } from '../../read/position.ts';
import { stanceOn } from '../../read/stance.ts';
import { packageKey } from '../../repository/dependencies.ts';
import type { NameSuspect, Proof } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { isPlaceholder, kindOf } from '../paths/shape.ts';
import { ALSO_ENGLISH, KNOWN, UNDECLARED } from './known.ts';
import { isDeclared, suspectPackage } from './undeclared.ts';

/** A name that may be a package's, and the prose on each side of it. */
interface Mention extends Span {
  inCode: boolean;
  before: string;
  after: string;
}

const PACKAGE_NAME = /^(?:@[a-z][\w-]*\/|[a-z.]+\.(?:com|org|io|in|dev)\/[\w./-]+\/)?[a-z][\w.-]*[a-z\d]$/i;
const NOT_PACKAGE = anyOf(
  // An identifier or a property.
  /[A-Z]|\.(?!js)(?!.*\/)/,
  // The start of a family of names, or a program that is run once to start a project.
  /-$|^create-/,
  // Types come with whatever needs them.
  /^@types\//,
);
const WORD = /(?<![\w./@-])(?:@[a-z][\w-]*\/)?[A-Za-z][\w-]*(?:\.(?:js|IO|io))?(?![\w/-]|\.\w)/g;
/** Up to two more words of a name such as "React Hook Form". */
const MORE_WORDS = /^( (?!CSS)[A-Z]\w+)( [A-Z]\w+)?/;
/** "Redux DevTools" is not Redux, though "Tailwind CSS" is Tailwind. */
const OTHER_PRODUCT = /^ (?!CSS|ORM|UI)[A-Z]/;

const STACK = phrases(
  'stack, technolog\\w+, dependenc\\w+, librar\\w+, frameworks?, built with, 技术栈, 依赖, 기술, 스택, 라이브러리, 技術',
);
const USE = phrases(
  'us(?:e|es|ed|ing), leverag\\w+, utiliz\\w+, built on, powered by, based on, depends? on, rel(?:y|ies) on, prefer, import, via, with, runs?, through',
  'pass(?:es)?, enforce[sd]?, (?:handled|managed|provided|done) by, tooling, tools, 使用, 사용',
);
/** A label such as "ORM:", or a row of a table, says what is used without a verb. */
const LABELLED = /^[^:]{2,40}[:：]|^\|/;
const DOES_A_JOB = /^[\ufffc*]* (?:is (?:our|the|used)|handles|manages|provides|powers|formats|validates|checks)\b/;
const CHOSEN = /\b(?:we use|(?:project|app|repo) uses|depends on|built (?:with|on))(?:\W|\band\b)+$/i;
const USED = /\bus(?:e|es|ing)\W+$/i;
const CALLED_PACKAGE = /^\ufffc\** (?:npm )?(?:library|crate|dependency|package)\b/i;
const COMPARISON = phrases(
  'or, style, like, compatible, inspired, similar, supports?, detects?, equivalent, projects, etc, install, globally',
  'stdlib, standard library, built-?in, recommended',
);

const LONGEST_LIST = 120;
const ITEM_START = /(?:^|[:：,、，+|(]|\b(?:and|with|uses?|using|via) )[\s*[]*$/i;
const ITEM_END = anyOf(
  /^[\ufffc*\]]*\s*(?:$|[:：,、，+|(（).—–]|- )/,
  // A version or a purpose.
  /^[\ufffc*]* (?:v?\d|for |and )/,
);

/** The libraries and tools that a sentence says are used, and that no manifest declares. */
export function checkPackages(sentence: Sentence, context: Context): NameSuspect[] {
  const mentions = [...namesInCode(sentence), ...namesInProse(sentence)];
  return mentions.flatMap((mention) => {
    const proof =
      UNDECLARED.has(mention.text) || isDeclared(mention.text, context) ? null : proofFor(mention, sentence);
    if (proof === null) return [];
    const isFirm = stanceOn(mention, sentence) === 'present' && !COMPARISON.test(sentence.prose);
    const isLoose = !KNOWN.has(packageKey(mention.text)) && !isSaidToBePackage(mention);
    return isFirm ? suspectPackage(mention, proof, context).map((each) => ({ ...each, isLoose })) : [];
  });
}

/** Null unless the sentence claims that the project uses it. */
function proofFor(mention: Mention, sentence: Sentence): Proof | null {
  const isInStack = isItem(mention) && (isUnder(STACK, sentence) || STACK.test(mention.before.slice(-LONGEST_LIST)));
  const isStated = isInStack || CHOSEN.test(mention.before);
  const labels = [sentence.prose, sentence.headings.at(-1) ?? '', ...sentence.leads];
  const claimsUse =
    LABELLED.test(sentence.prose) ||
    DOES_A_JOB.test(mention.after) ||
    labels.some((label) => USE.test(label) || STACK.test(label));
  const known = KNOWN.get(packageKey(mention.text));
  if (known) {
    if (isPlainWord(mention, isInStack)) return claimsUse ? 'if-removed' : null;
    if (isStated) return 'unless-in-setup';
    if (!claimsUse) return null;
    if (isAside(mention, sentence)) return 'if-removed';
    // Code that works on other projects names their tools.
    return isItem(mention) && !known.isTool ? 'unless-in-setup' : 'unless-in-code';
  }
  if (isAside(mention, sentence) && !isStated) return null;
  if (looksLikePackage(mention, isStated, claimsUse)) return 'unless-in-code';
  // A service often outlives the package with its name.
  return isStated || (claimsUse && !/[A-Z]/.test(mention.text)) ? 'if-removed' : null;
}

/** "Click" may start a sentence or a label, where "built with Click" names the library. */
function isPlainWord(mention: Mention, isInStack: boolean): boolean {
  const { text, before, after, inCode } = mention;
  if (!ALSO_ENGLISH.has(text.toLowerCase()) || isInStack || DOES_A_JOB.test(after)) return false;
  if (before !== '' && /^ (?:router|framework|library)\b/.test(after)) return false;
  if (inCode) return !isItem(mention) || !/\w/.test(before);
  return !/\w/.test(before) || !ITEM_START.test(before) || (text === 'Next' && !/^ \d/.test(after));
}

function looksLikePackage(mention: Mention, isStated: boolean, claimsUse: boolean): boolean {
  const { text, inCode, before, after } = mention;
  if (isPlaceholder(text) || NOT_PACKAGE.test(text)) return false;
  // A scope or a host makes it a package's name, whatever the words around it.
  if (text.includes('/')) return isStated || (claimsUse && (isItem(mention) || USED.test(before)));
  if (!inCode) return isStated && (before.endsWith('**') || KNOWN.has(text.split('-', 1).join()));
  return isStated || CALLED_PACKAGE.test(after);
}

function isSaidToBePackage({ before, after }: Mention): boolean {
  return CHOSEN.test(before) || USED.test(before) || CALLED_PACKAGE.test(after);
}

/** Whether it stands by itself, as each name does in a list. */
function isItem({ before, after }: Mention): boolean {
  return ITEM_START.test(before) && ITEM_END.test(after);
}

function namesInCode(sentence: Sentence): Mention[] {
  return sentence.code
    .filter(({ text }) => PACKAGE_NAME.test(text) && kindOf(text.replace(/\.js$/, '')) === 'other')
    .map((span) => mentionOf(span, sentence, true));
}

function namesInProse(sentence: Sentence): Mention[] {
  const mentions: Mention[] = [];
  let end = 0;
  for (const { 0: word, index } of sentence.prose.matchAll(WORD)) {
    if (index < end) continue;
    const [, second = '', third = ''] = MORE_WORDS.exec(sentence.prose.slice(index + word.length)) ?? [];
    const known = [word + second + third, word + second, word].find((name) => KNOWN.has(packageKey(name)));
    if (!known && !/^[A-Z@].{3}|-/.test(word) && sentence.prose[index - 1] !== '*') continue;
    const mention = mentionOf({ text: known ?? word, offset: sentence.offset + index }, sentence, false);
    end = index + mention.text.length;
    if (isName(mention, known !== undefined)) mentions.push(mention);
  }
  return mentions;
}

/** A known name, or a word that stands where a library's name would. */
function isName({ text, before, after }: Mention, isKnown: boolean): boolean {
  if (OTHER_PRODUCT.test(after)) return false;
  return isKnown
    ? !ALSO_ENGLISH.has(text) || before.endsWith('**')
    : !before.startsWith('#') && ITEM_START.test(before);
}

function mentionOf(span: Span, sentence: Sentence, inCode: boolean): Mention {
  const [before, after] = wordsAround(span, sentence);
  return { ...span, inCode, before, after };
}
