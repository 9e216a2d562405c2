import type { ListEntry } from '../../core/schema/task-list.ts';
import { type Reading, warningAbout } from '../fields.ts';

/** This matches `1.2`, `T001` or `US-3` before the words, bold or not. */
const LABEL = /^(?:\*\*)?(\d+(?:\.\d+)+[a-z]?|[A-Z]{1,8}-?\d+(?:\.\d+)*[a-z]?)[.:]?(?:\*\*:?)?\s+(?=\S)/;

/** A top-level box is a feature. What lies under it, and its heading, are notes. */
export function readChecklist(sections: readonly Section[]): Reading {
  const all = sections.flatMap((section) => section.boxes.map((box) => ({ box, section })));
  const boxes = all.filter(({ box }) => box.text !== '');
  // One line that starts with "3.5 mm" or "S3" does not make a numbered list.
  const labelled = boxes.filter(({ box }) => LABEL.test(box.text)).length;
  const hasIds = labelled > 1 && labelled > boxes.length / 2;
  const empty = all.filter(({ box }) => box.text === '').map(({ box }) => `line ${box.line}`);
  return {
    format: 'checklist',
    entries: boxes.map(({ box, section }) => boxEntry(box, section, hasIds)),
    warnings: warningAbout(empty, 'A box without words is left out'),
  };
}

function boxEntry({ line, text, done, under }: Box, { level, title }: Section, hasIds: boolean): ListEntry {
  const label = hasIds ? LABEL.exec(text) : null;
  const notes = [level > 1 ? `Section: ${title}` : '', under.join('\n')].filter(Boolean);
  const behavior = text.slice(label?.[0].length ?? 0);
  return { where: `line ${line}`, draft: { id: label?.[1], behavior, notes, claimedDone: done } };
}

/** This matches "Phase 3: Name" or "Phase 3.1 - Name", perhaps after an emoji or in bold. */
const PHASE = /^[^\p{L}\p{N}]{0,8}phase\s+(\d+(?:\.\d+)*[a-z]?|[a-z])\b[\s*:.–—-]*/iu;
/** This matches "T001", perhaps in bold or brackets, or after a mark such as "[P]". */
const TASK = /^(?:\[\w+\]\s*)?[*[`]*T-?\d+/;
const STORY = /user\sstory|\bUS-?\d/i;
const STORY_MARK = /\[US-?\d+\]/i;

interface Phase {
  heading: Section;
  number: string;
  name: string;
  /** A phase has its own section, and those under it. */
  sections: Section[];
  boxes: Box[];
}

/** Returns null unless the file has phases of numbered tasks. A phase is a feature, and its tasks are notes. */
export function readSpecKit(sections: readonly Section[]): Reading | null {
  const phases = phasesOf(sections).filter(({ boxes }) => boxes.length > 0);
  const tasks = phases.flatMap(({ boxes }) => boxes);
  const isNumbered = ({ text }: Box): boolean => TASK.test(text);
  const inPhase = new Set(tasks);
  const outside = sections.flatMap(({ boxes }) => boxes).filter((box) => !inPhase.has(box));
  const headedTasks = phases.flatMap((phase) => phase.sections).some(({ title }) => TASK.test(title));
  if (!headedTasks && tasks.filter(isNumbered).length <= outside.filter(isNumbered).length) return null;

  // Every specification has a "Setup" and a "Polish", so the behaviour says of what.
  const subject = sections.find(({ level, title }) => level === 1 && !PHASE.test(title))?.title ?? '';
  const prerequisites = prerequisitesOf(phases);
  return {
    format: 'speckit',
    entries: phases.map((phase, index) =>
      phaseEntry(phase, subject.replace(/^tasks\b:?\s*/i, ''), prerequisites[index]),
    ),
    warnings: warningAbout(
      outside.map(({ line }) => `line ${line}`),
      'A box that is in no phase is left out',
    ),
  };
}

function phasesOf(sections: readonly Section[]): Phase[] {
  const phases: Phase[] = [];
  let open: Phase | undefined;
  for (const section of sections) {
    if (open && section.level <= open.heading.level) open = undefined;
    const match = open ? null : PHASE.exec(section.title);
    if (match?.[1]) {
      const name = section.title.slice(match[0].length) || section.title;
      open = { heading: section, number: match[1], name, sections: [], boxes: [] };
      phases.push(open);
    }
    open?.sections.push(section);
    for (const box of section.boxes) open?.boxes.push(box);
  }
  return phases;
}

/** A story waits for the set-up phases only. Any other phase waits for all that came before it. */
function prerequisitesOf(phases: readonly Phase[]): string[][] {
  let lastPlain: string[] = [];
  let stories: string[] = [];
  let setUp: string[] = [];
  const firstStory = phases.findIndex(isStory);
  return phases.map((phase, index) => {
    if (isStory(phase)) {
      stories.push(idOf(phase));
      return setUp;
    }
    const before = stories.length > 0 ? stories : lastPlain;
    lastPlain = [idOf(phase)];
    stories = [];
    if (index < firstStory) setUp = [...setUp, idOf(phase)];
    return before;
  });
}

function isStory({ name, boxes }: Phase): boolean {
  return STORY.test(name) || boxes.every(({ text }) => STORY_MARK.test(text));
}

function idOf({ number }: Phase): string {
  return `phase-${number}`;
}

function phaseEntry(phase: Phase, subject: string, dependsOn: string[] = []): ListEntry {
  const notes = phase.sections.flatMap((section) => [
    ...(section === phase.heading ? [] : [`${section.title}:`]),
    ...(section.prose.length > 0 ? [section.prose.join('\n')] : []),
    ...section.boxes.map(({ done, text, under }) => [`[${done ? 'x' : ' '}] ${text}`, ...under].join('\n')),
  ]);
  const behavior = subject ? `${subject}: ${phase.name}` : phase.name;
  const claimedDone = phase.boxes.every(({ done, under }) => done && !under.some(isOpenBox));
  return { where: `line ${phase.heading.line}`, draft: { id: idOf(phase), behavior, dependsOn, notes, claimedDone } };
}

/** `Box` is a Markdown checkbox that lies in no other, with the lines under it. */
interface Box {
  line: number;
  text: string;
  done: boolean;
  under: string[];
}

/** `Section` is a heading, and what follows up to the next one. The first section has no heading, and level 0. */
interface Section {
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

function isOpenBox(line: string): boolean {
  const mark = BOX.exec(line.trimStart());
  return mark !== null && !isTicked(mark);
}

function isTicked(mark: RegExpExecArray): boolean {
  return /[x✓✔]/i.test(mark[1] ?? '');
}

/** Yields the lines that hold something, without comments. */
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
