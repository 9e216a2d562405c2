import { stripVTControlCharacters } from 'node:util';

/** A box is a Markdown checkbox that lies in no other, with the lines under it. */
export interface Box {
  line: number;
  text: string;
  done: boolean;
  /** Kiro marks an optional task with a star, as in `- [ ]* 1.1`. */
  isOptional: boolean;
  /** A heading or a label such as "Future" or "Out of scope" puts the boxes under it off. */
  isPutOff: boolean;
  under: string[];
}

/** A section runs from a heading up to the next one. The first has no heading, and level 0. */
export interface Section {
  line: number;
  level: number;
  title: string;
  isPutOff: boolean;
  boxes: Box[];
  prose: string[];
  /** The body has every line under the heading, with its indentation, code included. */
  body: string[];
  /** A stray line looks like a box, but is not written as boxes are. */
  strays: number[];
}

/** `[-]`, `[~]` and `[/]` are what people write for work that is begun or put off. */
const BOX = /^(?:[-*+]|\d{1,9}[.)])\s+\[([ xX\u00a0✓✔~/-]?)\](\\?\*)?(?:\s+|$)/;
/** Matches a box with a space missing, another mark, no bullet, or a place in a quote, a heading or a table. */
const STRAY_BOX =
  /^(?:[\s>#*+•–—\\-]|\d{1,9}[.)]){0,20}(?:[[［][^\].\p{L}\p{N}]{0,3}[xX]?\s{0,2}\\?[\]］](?![(:[])|[☐☑☒⬜])|\|\s{0,9}\[[ xX]\]/u;
const ITEM = /^(?:[-*+]|\d{1,9}[.)])\s/;
const HEADING = /^(#{1,6})\s+/;
const FENCE = /^(?:`{3,}(?=[^`]*$)|~{3,})/;
const RULE = /^(?:-{3,}|\*{3,}|_{3,})$/;
/** A line in bold or before a colon does a heading's work. */
const LABEL = /^\*\*[^*]+\*\*:?$|:$/;
const TAB_WIDTH = 4;
/** One stray space does not put a box inside the one above. */
const NESTING_INDENT = 2;

const FUTURE_THINGS =
  'work|ideas?|plans?|tasks?|features?|enhancements?|improvements?|considerations?|scope|roadmap|extensions?|' +
  'phases?|versions?|releases?|iterations?|stories|user stories|directions?|items?|goals?';
/** The whole of a title must match, since "Future dates are refused" is work to do. */
const PUT_OFF = new RegExp(
  `^(?:(?:possible |potential |planned |ideas for |for )?(?:the )?(?:future|later|deferred|postponed|post mvp)(?: (?:${FUTURE_THINGS}))?|` +
    '(?:explicitly )?(?:out of|not in) scope(?: (?:for|in|of) .*| items)?|non ?goals?|someday|maybe later|icebox|parking lot|' +
    'not (?:planned|doing|now)|(?:won t|wont|will not) (?:do|have|fix))$',
);
const TITLE_LENGTH = 100;

/** Tells whether a title, or a part of it such as "Phase 9: Future work" or "Sharing (later)", puts its content off. */
function putsOff(title: string): boolean {
  if (title.length > TITLE_LENGTH) return false;
  const parts = title.toLowerCase().split(/[:(/&–—]| - /);
  return parts.some((part) => PUT_OFF.test(part.replace(/\P{L}+/gu, ' ').trim()));
}

interface Line {
  number: number;
  indent: number;
  text: string;
  isCode: boolean;
}

/**
 * Goes by lines and indentation rather than CommonMark's rules, under which the loose indentation of a real task list
 * turns boxes into code or into a paragraph's tail.
 */
export function parseOutline(markdown: string): Section[] {
  let section = newSection(0, 0, '');
  const sections = [section];
  let open: { box: Box; indent: number } | null = null;
  // A label puts off the boxes that follow it and are indented at least this far.
  let putOffFrom = Infinity;
  const swallowed: number[] = [];
  for (const { number, indent, text, isCode } of scanLines(markdown, swallowed)) {
    const isNested = open !== null && indent >= open.indent + NESTING_INDENT;
    const heading = isCode || isNested ? null : HEADING.exec(text);
    if (!heading && !RULE.test(text)) section.body.push(' '.repeat(indent) + text);
    if (open && isNested) {
      const wraps = open.box.under.length === 0 && !isCode && !ITEM.test(text) && !text.startsWith('**');
      if (wraps) open.box.text += open.box.text === '' ? text : ` ${text}`;
      else open.box.under.push(' '.repeat(indent - open.indent - NESTING_INDENT) + text);
      continue;
    }
    if (isCode) continue;
    open = null;
    if (heading || indent < putOffFrom) putOffFrom = Infinity;
    const mark = BOX.exec(text);
    if (mark) {
      const marks = { done: isTicked(mark), isOptional: mark[2] !== undefined, isPutOff: indent >= putOffFrom };
      open = { box: { line: number, text: text.slice(mark[0].length), ...marks, under: [] }, indent };
      section.boxes.push(open.box);
      continue;
    }
    if (heading) {
      section = newSection(number, heading[1]?.length ?? 1, text.slice(heading[0].length));
      sections.push(section);
    } else if (!RULE.test(text)) {
      section.prose.push(text);
      putOffFrom = indentPutOff(text, indent, putOffFrom);
    }
    if (STRAY_BOX.test(text)) section.strays.push(number);
  }
  section.strays = section.strays.concat(swallowed);
  markPutOff(sections);
  return sections;
}

function newSection(line: number, level: number, title: string): Section {
  return { line, level, title, isPutOff: false, boxes: [], prose: [], body: [], strays: [] };
}

/** A bullet governs what is nested in it, and a label whatever follows it up to the next one. */
function indentPutOff(text: string, indent: number, before: number): number {
  if (text.length > TITLE_LENGTH) return before;
  if (ITEM.test(text)) {
    return before === Infinity && putsOff(text.replace(/:.+/, ' x')) ? indent + NESTING_INDENT : before;
  }
  if (putsOff(text.replace(/:.*\w.*/, ' x'))) return 0;
  return LABEL.test(text) ? Infinity : before;
}

function markPutOff(sections: readonly Section[]): void {
  // Whoever imports a file called "Future work" wants that work done.
  const title = titleSection(sections);
  let level = Infinity;
  for (const section of sections) {
    if (section.level <= level) level = section !== title && putsOff(section.title) ? section.level : Infinity;
    section.isPutOff = level !== Infinity;
    for (const box of section.boxes) box.isPutOff ||= section.isPutOff;
  }
}

/** Returns the document's own heading, which is the first and the only one of level 1. */
export function titleSection(sections: readonly Section[]): Section | undefined {
  const [first, ...others] = sections.filter(({ level }) => level === 1);
  return first === sections[1] && others.length === 0 ? first : undefined;
}

/** Tells whether there are boxes that must be done, and all are, with those nested in them. */
export function areAllTicked(boxes: readonly Box[]): boolean {
  const required = boxes.filter(({ isOptional, isPutOff }) => !isOptional && !isPutOff);
  return required.length > 0 && required.every(({ done, under }) => done && !under.some(isOpenBox));
}

export function boxText({ done, isOptional, text, under }: Box): string {
  return [`[${done ? 'x' : ' '}]${isOptional ? '*' : ''} ${text}`, ...under].join('\n');
}

/** Returns a section as one note, under its title unless that is the feature's own. */
export function sectionText({ title, body }: Section, withTitle = true): string {
  return (withTitle && title !== '' && body.length > 0 ? [`${title}:`, ...body] : body).join('\n');
}

function isOpenBox(line: string): boolean {
  const mark = BOX.exec(line.trimStart());
  return mark !== null && mark[2] === undefined && !isTicked(mark);
}

function isTicked(mark: RegExpExecArray): boolean {
  return /[x✓✔]/i.test(mark[1] ?? '');
}

/** Yields the lines that hold something, without comments. `swallowed` gets the boxes in a fence or comment that never ends. */
function* scanLines(markdown: string, swallowed: number[]): Generator<Line> {
  let fence: string | null = null;
  let inComment = false;
  // A list that is copied from a terminal may still have its colours.
  const plain = markdown.includes('\u001b[') ? stripVTControlCharacters(markdown) : markdown;
  for (const [index, raw] of plain.split('\n').entries()) {
    let text = raw.trim();
    const marker: string | undefined = inComment ? undefined : FENCE.exec(text)?.[0];
    const isCode = fence !== null || marker !== undefined;
    if (fence === null) fence = marker ?? null;
    else if (marker === text && marker.startsWith(fence)) fence = null;
    if (fence === null && !inComment) swallowed.length = 0;
    else if (BOX.test(text)) swallowed.push(index + 1);
    if (!isCode) ({ text, inComment } = withoutComments(text, inComment));
    const margin = raw.slice(0, raw.length - raw.trimStart().length);
    const indent = margin.replaceAll('\t', ' '.repeat(TAB_WIDTH)).length;
    if (text !== '') yield { number: index + 1, indent, text, isCode };
  }
  if (fence === null && !inComment) swallowed.length = 0;
}

function withoutComments(line: string, startsInComment: boolean): { text: string; inComment: boolean } {
  let inComment = startsInComment;
  let inCode = false;
  let text = '';
  for (const part of line.split(/(<!--|-->|`)/)) {
    if (inComment) inComment = part !== '-->';
    else if (part === '<!--' && !inCode) inComment = true;
    else {
      inCode = inCode !== (part === '`');
      text += part;
    }
  }
  // Only a comment that opens its line goes on past it.
  return { text: text.trim(), inComment: inComment && (startsInComment || line.startsWith('<!--')) };
}
