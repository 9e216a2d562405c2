import type { Block, Sentence, Setting, Span } from './markdown.ts';
import * as cue from './phrases.ts';
import { columnOf, DESCRIPTION, isUnder, wordsAround } from './position.ts';

/**
 * A stance is how a text stands to a thing that it mentions.
 * - `present`: it takes the thing to be there.
 * - `possible`: an example, a plan, something for the reader or a program to make, or perhaps `absent`.
 * - `absent`: it says itself that the thing is gone, unwanted or somewhere else.
 */
export type Stance = 'present' | 'possible' | 'absent';

const CLAUSE_START = /[;:—|]| - |\bbut\b|, (?:use|run|see|go|put|always|check|read)\b/;
const NEARBY_WORDS = 6;
/** A verb that makes or removes things says little of a name that is more words away than this. */
const REACH_OF_VERB = 10;
/** "Never commit without X" takes X to be there. */
const REQUIRED = /\b(?:never|not|don't)\b.*\bwithout\b/i;
/** Such a label refuses every name of the list that follows it, however long. */
const REFUSED_LIST =
  /^\W*(?:not allowed|forbidden|banned|avoid|(?:never|do not|don't) use)\**:[\s*]*(?:\ufffc+(?: \w+)?, )*$/i;
/** In a note on a move, these lead to the new name. */
const NEW_NAME = /(?:\b(?:to|into|by|with|now(?: \w+){0,2})|→|->)[\s*]*$/i;
const CALLED_GONE = /\b(?:was\W*|(?:empty|missing|obsolete) )$/;
const ARROW = /^\W*(?:→|->)\s*\ufffc/;
const ANY_ONE = /\b(?:an?|another|any|as) \**$/i;
/** "Create pages in X/" makes the pages, and takes X to be there. */
const PUT_IN = /(?:\b(?:in|under|inside)(?: the)?|在)[\s*]*$/i;
const PUT_IN_KOREAN = /^\ufffc? ?(?:아래|안|하위)에/;
/** A sentence that starts so points to a real file, even among examples. */
const CONSULTED_FIRST = /^\W*(?:see|read|follow)[\s*]*$/i;
/** "Create a page with X" makes no X either. */
const CONSULTED = /\b(?:through|via|from|with|using|is|use|see|read|check|run|follow|update|edit|copy)[\s*]*$/i;
/** "Add X" makes X, where "add a route to X" does not. */
const ADDED =
  /\b(?:add|adds|adding|make|touch)(?: an?| the)?(?: \w+)?(?: file| folder| directory)?(?<! to| in)[\s*:]*$/i;
/** An example that is given inside brackets ends with them. */
const CLOSED_BRACKETS = /\([^()]*\)/g;
const MAKES_WHAT_FOLLOWS = /\b(?:generates?|creates|produces?|scaffolds?|emits|outputs)\b[^.`]*:\W*$/i;
const EDITS_WHAT_FOLLOWS = /\b(?:update|edit|modify|change)\b[\w ]*:\W*$/i;
/** A verb that makes things has no hold beyond one of these. */
const NEXT_VERB = /\b(?:update|edit|modify|see|read)\b/;
/** In "When writing a parser: X", the verb only says when the rule applies. */
const WHEN_CLAUSE = /^\W*(?:when|before|after) \w+ing [^:]*:/i;
const IGNORING = /\.gitignore|\b(?:ignor|exclud)es `/i;
/** "`loading.tsx` files" are a kind of file. */
const A_KIND = /^\ufffc? files\b/;
const QUESTION = /[?？][\s*]*$/;
const OPENING_WORDS = 3;

/** Reads the words around the name of a script or a package, and those above its sentence. */
export function stanceOn(mention: Span, sentence: Sentence): Stance {
  const column = columnOf(mention, sentence);
  if (cue.DISOWNED_COLUMN.test(column)) return 'absent';
  const own = weaker(stanceBetween(...wordsAround(mention, sentence)), stanceOfSetting(sentence));
  return weaker(own, cue.SAMPLE.test(column) ? 'possible' : 'present');
}

/** The checkout shows this much of the company that a path keeps. */
interface Company {
  /** Files of its type are in its folder, so a how-to's "define it in X" takes X to be there. */
  hasSiblings?: boolean;
  /** Where the other rows of its list start with real paths, the list is not one of made-up examples. */
  isListedWithReal?: boolean;
}

/** Unlike a package or a script, a file may be made up for an example, or be for the reader or a program to make. */
export function stanceOnPath(
  mention: Span,
  sentence: Sentence,
  { hasSiblings, isListedWithReal }: Company = {},
): Stance {
  const stance = stanceOn(mention, sentence);
  if (stance !== 'present') return stance;
  if (mention.text !== '.gitignore' && IGNORING.test(sentence.text)) return 'possible';
  // A script is written with `./` to be run.
  if (/^\.\/.*\.sh$/.test(mention.text)) return stanceOnFilesIn(sentence);
  const [before, after] = wordsAround(mention, sentence);
  const isHome =
    mention.text.endsWith('/') && (PUT_IN.test(before) || PUT_IN_KOREAN.test(after)) && !cue.OUTPUT.test(before);
  const step = lastWords(
    before.replace(CLOSED_BRACKETS, '').replace(WHEN_CLAUSE, '').split(NEXT_VERB).at(-1) ?? '',
    REACH_OF_VERB,
  );
  const isMade = (cue.AUTHORING.test(step) || cue.OUTPUT.test(step)) && !isHome && !CONSULTED.test(before);
  const isResult = cue.MADE.test(firstWords(after, REACH_OF_VERB)) && !isHome;
  if (isMade || isResult || ADDED.test(before) || ANY_ONE.test(before) || QUESTION.test(after)) return 'possible';
  if (!DESCRIPTION.test(after) && cue.AND_SO_ON.test(after)) return 'possible';
  if (A_KIND.test(after) && !mention.text.includes('/') && !mention.text.includes('*')) return 'possible';
  if (CONSULTED_FIRST.test(before) || (isListedWithReal && !isUnder(cue.HOW_TO_SECTION, sentence))) return 'present';
  if (isAmongSamples(sentence) || isBranch(mention, sentence)) return 'possible';
  const isStep =
    (isUnder(cue.HOW_TO_SECTION, sentence) && !isHome && !(hasSiblings && PUT_IN.test(before))) ||
    sentence.text.startsWith('[ ]');
  const edits = cue.EDITING.test(before) || EDITS_WHAT_FOLLOWS.test(sentence.leads.at(-1) ?? '');
  return isStep && !edits ? 'possible' : 'present';
}

/** Returns the stance of the words that come before and after a mention. */
export function stanceBetween(before: string, after: string): Stance {
  const remark = remarkIn(after);
  if (CALLED_GONE.test(before) || isRefused(before, after)) return 'absent';
  if (isGone(lastWords(before, NEARBY_WORDS), firstWords(remark, NEARBY_WORDS))) return 'absent';
  // Words further off may be about something else in the sentence. An arrow leads to a new name, or to the next step.
  if (isGone(before, remark) || cue.ELSEWHERE.test(`${before} ${after}`) || ARROW.test(after)) return 'possible';
  const isExample = cue.EXAMPLE.test(before.replace(CLOSED_BRACKETS, ''));
  return isExample ||
    cue.UNCERTAIN.test(before.slice(before.lastIndexOf('|') + 1)) ||
    cue.PLANNED.test(`${before} ${remark}`)
    ? 'possible'
    : 'present';
}

export function stanceOfSetting(setting: Setting): Stance {
  if (isUnder(cue.PAST_SECTION, setting)) return 'absent';
  return isUnder(cue.PLAN_SECTION, setting) || isUnder(cue.ELSEWHERE, setting) ? 'possible' : 'present';
}

/** A code block has no words of its own to tell a step from a sample, so only its setting counts. */
export function stanceOnFilesIn(block: Setting): Stance {
  const isSample = isAmongSamples(block) || isUnder(cue.HOW_TO_SECTION, block);
  return weaker(stanceOfSetting(block), isSample ? 'possible' : 'present');
}

export function stanceOnDiagram(block: Block): Stance {
  const heading = block.headings.at(-1) ?? '';
  if (cue.GRAPH_SECTION.test(heading)) return 'absent';
  const isPattern = cue.PATTERN_SECTION.test(heading) || cue.FOR_EACH.test(block.leads.at(-1) ?? '');
  const isSample = block.lines.some(({ text }) => text.startsWith('#') && cue.SAMPLE.test(text));
  return weaker(stanceOnFilesIn(block), isPattern || isSample ? 'possible' : 'present');
}

/** A comment in a code block mostly says what the code does, so "deleted" or "creates" in it says nothing more. */
export function stanceOfComment(comment: string): Stance {
  if (cue.DISOWNED.test(comment)) return 'absent';
  return cue.SAMPLE.test(comment) || cue.PLANNED.test(comment) ? 'possible' : 'present';
}

export function weaker(one: Stance, other: Stance): Stance {
  return one === 'absent' || other === 'present' ? one : other;
}

function isAmongSamples(setting: Setting): boolean {
  return isUnder(cue.EXAMPLE_SECTION, setting) || MAKES_WHAT_FOLLOWS.test(setting.leads.at(-1) ?? '');
}

/** A description tells what a thing does. Only its brackets and the opening words of its parts may tell what became of it. */
function remarkIn(after: string): string {
  if (!DESCRIPTION.test(after)) return after;
  const parts = after.replace(DESCRIPTION, '').split(/[|;—]| - |\. /);
  const openings = parts.map((part) => part.trim().split(/\s+/, OPENING_WORDS).join(' '));
  return [...openings, ...(after.match(/[(（][^()（）]*/g) ?? [])].join(' | ');
}

function isGone(before: string, after: string): boolean {
  return (cue.GONE.test(`${before} ${after}`) || cue.SUCCEEDS.test(before)) && !NEW_NAME.test(before);
}

function firstWords(text: string, count: number): string {
  return text.split(/\s+/, count + 1).join(' ');
}

function lastWords(text: string, count: number): string {
  return text.trim().split(/\s+/).slice(-count).join(' ');
}

function isBranch({ text }: Span, sentence: Sentence): boolean {
  return /^\w+\/[\w*-]*$/.test(text) && (isUnder(cue.BRANCHES, sentence) || cue.BRANCHES.test(sentence.prose));
}

function isRefused(before: string, after: string): boolean {
  const clause = before.split(CLAUSE_START).at(-1) ?? '';
  const nearby = lastWords(clause, NEARBY_WORDS);
  const isGuarded = cue.PROTECTED.test(nearby) || REQUIRED.test(clause) || /^\ufffc directly/.test(after);
  return (cue.REFUSED.test(nearby) && !isGuarded) || REFUSED_LIST.test(before) || cue.REFUSED_AFTER.test(after);
}
