/** A Markdown checkbox that lies in no other, with the lines under it. */
export interface Box {
  line: number;
  text: string;
  done: boolean;
  under: string[];
}

/** A heading, and what follows up to the next one. The first section has no heading, and level 0. */
export interface Section {
  line: number;
  level: number;
  title: string;
  boxes: Box[];
  prose: string[];
}

/** `[-]`, `[~]` and `[/]` are what people write for work that is begun or put off. */
const BOX = /^(?:[-*+]|\d{1,9}[.)])\s+\[([ xX✓✔~/-]?)\](?:\s+|$)/;
const ITEM = /^(?:[-*+]|\d{1,9}[.)])\s/;
const HEADING = /^(#{1,6})\s+/;
const FENCE = /^(?:`{3,}(?=[^`]*$)|~{3,})/;
const RULE = /^(?:-{3,}|\*{3,}|_{3,})$/;
const TAB_WIDTH = 4;
/** One stray space does not put a box inside the one above. */
const NESTING_INDENT = 2;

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
export function outlineOf(markdown: string): Section[] {
  let section: Section = { line: 0, level: 0, title: '', boxes: [], prose: [] };
  const sections = [section];
  let open: { box: Box; indent: number } | null = null;
  for (const { number, indent, text, isCode } of linesOf(markdown)) {
    if (open && indent >= open.indent + NESTING_INDENT) {
      const wraps = open.box.under.length === 0 && !isCode && !ITEM.test(text) && !text.startsWith('**');
      if (wraps) open.box.text += open.box.text === '' ? text : ` ${text}`;
      else open.box.under.push(' '.repeat(indent - open.indent - NESTING_INDENT) + text);
      continue;
    }
    if (isCode) continue;
    open = null;
    const heading = HEADING.exec(text);
    const mark = BOX.exec(text);
    if (heading) {
      const level = heading[1]?.length ?? 1;
      section = { line: number, level, title: text.slice(heading[0].length), boxes: [], prose: [] };
      sections.push(section);
    } else if (mark) {
      const box = { line: number, text: text.slice(mark[0].length), done: isTicked(mark), under: [] };
      section.boxes.push(box);
      open = { box, indent };
    } else if (!RULE.test(text)) section.prose.push(text);
  }
  return sections;
}

/** Whether a line under a box is a box that is not ticked. */
export function isOpenBox(line: string): boolean {
  const mark = BOX.exec(line.trimStart());
  return mark !== null && !isTicked(mark);
}

function isTicked(mark: RegExpExecArray): boolean {
  return /[x✓✔]/i.test(mark[1] ?? '');
}

/** The lines that hold something, without comments. */
function* linesOf(markdown: string): Generator<Line> {
  let fence: string | null = null;
  let inComment = false;
  for (const [index, raw] of markdown.split('\n').entries()) {
    let text = raw.trim();
    const marker: string | undefined = inComment ? undefined : FENCE.exec(text)?.[0];
    const isCode = fence !== null || marker !== undefined;
    if (fence === null) fence = marker ?? null;
    else if (marker === text && marker.startsWith(fence)) fence = null;
    if (!isCode) ({ text, inComment } = withoutComments(text, inComment));
    const margin = raw.slice(0, raw.length - raw.trimStart().length);
    const indent = margin.replaceAll('\t', ' '.repeat(TAB_WIDTH)).length;
    if (text !== '') yield { number: index + 1, indent, text, isCode };
  }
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
