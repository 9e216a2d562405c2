import { isShort } from '../../read/documents.ts';
import type { Sentence } from '../../read/markdown.ts';
import { anyOf, phrases } from '../../read/phrases.ts';
import { headsItem, isAside, isBrief, isUnder } from '../../read/position.ts';
import { stanceOn } from '../../read/stance.ts';
import { packageKey } from '../../repository/dependencies.ts';
import { doubted, type NameSuspect, type Proof } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { isPlaceholder } from '../paths/shape.ts';
import { ALSO_ENGLISH, KNOWN, RIVALS } from './known.ts';
import { findNames, isItem, type Mention, startsItem } from './names.ts';
import { isDeclared, suspectPackage } from './undeclared.ts';

const NOT_PACKAGE = anyOf(
  // Matches an identifier or a property.
  /^[^/]*(?:[A-Z]|\.(?!js)(?!.*\/))|^@.*(?:[A-Z]|\.(?!js))/,
  // Matches the start of a family of names, or a program that is run once to start a project.
  /-$|^create-/,
  // Matches a subcommand, which Cargo installs outside the project.
  /^cargo-/,
  // Matches a constant's or a metric's name.
  /_.*_.*_/,
  // Matches an alias, such as `np`.
  /^..$/,
  // Types come with whatever needs them.
  /^@types\//,
);

const STACK = phrases(
  'stack(?! (?:trace|yaml|file|schema)), technolog\\w+, dependenc\\w+, librar\\w+, frameworks?, built with, 技术栈, 依赖, 기술, 스택, 라이브러리, 技術',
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
/** "Use `rg`" may be advice on any program, where this tells what the code does. */
const IS_USED = /\buses\W+$/i;
/** Rules that are copied from project to project start so. */
const ADVISED = /^\W*(?:always )?(?:use|prefer)\W+$/i;
const TO_ADD = /\b(?:add|adding|adopt|introduce|replace .* with|(?:migrate|switch) to)\W+$/i;
/** "For Plotly, return the figure" is advice for whoever has it. */
const IN_CASE = /^\W*For \W*$/;
const CALLED_PACKAGE = /^\ufffc\** (?:npm )?(?:library|crate|dependency|package)\b/i;
const COMPARISON = phrases(
  'or, (?<!code |coding )style, like, compared, compatible, inspired, similar, supports?, detects?, equivalent, projects, etc, install, globally',
  'stdlib, standard library, built-?in, recommended, older, または, 或, 또는, provided by .* at runtime, with mcp',
);
/** Some linters have other tools' rules built in, so "isort via Ruff" needs no isort. */
const BUILT_INTO = phrases('(?:via|through) (?:ruff|biome|oxlint), isort (?:rules|order)');

const KNOW_HOW = phrases(
  'knowledge, expertise, references(?=\\W*$), inspirations?, alternatives, prior art, mcp servers',
);
/** A list of links to read has a URL after each name. */
const LINKED = /^\W*https?:\S+\s*$/;

const FEWEST_ROWS = 2;
const LONGEST_LIST = 120;
/** With no word of a stack, a long list may hold anything, such as colours. */
const LONG_LIST = /(?:,[^,]*){3}/;

/** Returns the libraries and tools that a section says are used, and that no manifest declares. */
export function checkPackages(section: Sentence[], context: Context): NameSuspect[] {
  const rows = section.map((sentence) => {
    const mentions = findNames(sentence);
    return { sentence, mentions, declared: mentions.filter((each) => isItem(each) && isRequired(each, context)) };
  });
  const headed = rows.filter(({ sentence, declared }) =>
    declared.some((each) => each.inCode && headsItem(each, sentence)),
  );
  const isOnOurPackages = isShort(context.document) || rows.some(({ declared }) => declared.length > 0);
  return rows.flatMap(({ sentence, mentions, declared }) =>
    mentions.flatMap((mention) => {
      const isBeside = isItem(mention) && declared.some(({ inCode }) => inCode === mention.inCode);
      const isBelow = mention.inCode && headsItem(mention, sentence) && headed.length >= FEWEST_ROWS;
      const hasCompany = isBeside || isBelow;
      return checkMention(mention, sentence, hasCompany, context).map((suspect) => {
        const isVague = mayBeNoPackage(mention, hasCompany);
        // Where nothing that a section names is declared, a name that is not well known may be anything's.
        const isAnyones = isVague && !isOnOurPackages && !sharesScope(mention, context);
        if (isAnyones || isOneOfMany(mention, mentions, sentence)) return doubted(suspect);
        return { ...suspect, isLoose: isVague || !isListed(mention, sentence) };
      });
    }),
  );
}

/** A name `hasCompany` where it is listed with declared packages, and written as they are. */
function checkMention(mention: Mention, sentence: Sentence, hasCompany: boolean, context: Context): NameSuspect[] {
  const proof = isDeclared(mention.text, context) ? null : chooseProof(mention, sentence, hasCompany);
  if (proof === null || stanceOn(mention, sentence) !== 'present' || COMPARISON.test(sentence.prose)) return [];
  if (TO_ADD.test(mention.before) || IN_CASE.test(mention.before) || BUILT_INTO.test(sentence.prose)) return [];
  return suspectPackage(mention, proof, context);
}

/** Tells whether neither its name nor the words next to it show that it is a package. */
function mayBeNoPackage({ text, before, after }: Mention, hasCompany: boolean): boolean {
  const isNamedSo = KNOWN.has(packageKey(text)) || (text.startsWith('@') ? hasCompany : text.includes('/'));
  return !isNamedSo && !USED.test(before) && !CHOSEN.test(before) && !CALLED_PACKAGE.test(after);
}

/** Tells whether the sentence is there to name it, where advice and asides name what any project might use. */
function isListed(mention: Mention, sentence: Sentence): boolean {
  return (
    CHOSEN.test(mention.before) ||
    (!ADVISED.test(mention.before) && (isBrief(sentence) || (isItem(mention) && !isAside(mention, sentence)))) ||
    isUnder(STACK, sentence)
  );
}

function sharesScope({ text }: Mention, { dependencies }: Context): boolean {
  return text.startsWith('@') && dependencies.mentions(packageKey(text.replace(/\/.*/, '')));
}

/** A library beside a rival, or among things to know, is named as one that exists and not as one that is used. */
function isOneOfMany({ text, after }: Mention, mentions: Mention[], sentence: Sentence): boolean {
  const key = packageKey(text);
  const rivals = RIVALS.find((group) => group.has(key));
  const hasRival = mentions.some((other) => packageKey(other.text) !== key && rivals?.has(packageKey(other.text)));
  return hasRival || isUnder(KNOW_HOW, sentence) || LINKED.test(after);
}

function isRequired({ text }: Mention, { dependencies }: Context): boolean {
  const key = packageKey(text);
  return KNOWN.has(key) ? dependencies.mentions(key) : dependencies.named(key).length > 0;
}

/** Returns null unless the sentence claims that the project uses it. */
function chooseProof(mention: Mention, sentence: Sentence, hasCompany: boolean): Proof | null {
  const isInStack =
    hasCompany || (isItem(mention) && (isUnder(STACK, sentence) || STACK.test(mention.before.slice(-LONGEST_LIST))));
  const isStated = isInStack || CHOSEN.test(mention.before);
  const labels = [sentence.prose, sentence.headings.at(-1) ?? '', ...sentence.leads];
  const claimsUse =
    LABELLED.test(sentence.prose) ||
    DOES_A_JOB.test(mention.after) ||
    labels.some((label) => USE.test(label) || STACK.test(label));
  const known = KNOWN.get(packageKey(mention.text));
  if (known) {
    if (isPlainWord(mention, isInStack)) return null;
    if (isStated) return 'unless-in-setup';
    if (!claimsUse) return 'if-removed';
    if (isAside(mention, sentence) && !USED.test(mention.before)) return 'if-removed';
    // Code that works on other projects names their tools.
    return isItem(mention) && !known.isTool ? 'unless-in-setup' : 'unless-in-code';
  }
  if (isAside(mention, sentence) && !isStated) return null;
  if (looksLikePackage(mention, isStated, claimsUse)) return 'unless-in-code';
  return isStated && mention.text.includes('-') ? 'if-removed' : null;
}

/** "Click" may start a sentence or a label, where "built with Click" names the library. */
function isPlainWord(mention: Mention, isInStack: boolean): boolean {
  const { text, before, after, inCode } = mention;
  if (!ALSO_ENGLISH.has(text.toLowerCase()) || isInStack || DOES_A_JOB.test(after)) return false;
  if (before !== '' && /^\ufffc? (?:router|framework|library)\b/.test(after)) return false;
  if (inCode) return !isItem(mention) || !/\w/.test(before);
  if (LONG_LIST.test(before + after) && !USE.test(before)) return true;
  return !/\p{L}/u.test(before) || !startsItem(mention) || (text === 'Next' && !/^ \d/.test(after));
}

function looksLikePackage(mention: Mention, isStated: boolean, claimsUse: boolean): boolean {
  const { text, inCode, before, after } = mention;
  if (isPlaceholder(text) || NOT_PACKAGE.test(text)) return false;
  // A scope or a host makes it a package's name, whatever the words around it.
  if (text.includes('/')) return isStated || (claimsUse && (isItem(mention) || USED.test(before)));
  if (!inCode) return isStated && ((before.endsWith('**') && isItem(mention)) || KNOWN.has(text.split('-', 1).join()));
  return isStated || CALLED_PACKAGE.test(after) || (IS_USED.test(before) && !text.includes('_'));
}
