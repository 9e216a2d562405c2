import { sumOf } from '../../core/lists.ts';
import { oneLine } from '../../core/text.ts';
import { Fields, type Reading } from '../fields.ts';
import { areAllTicked, type Box, type Section, sectionText, titleSection } from '../outline.ts';
import { inOrder, priorityOf, readEach } from '../vocabulary.ts';
import { boxWarning, warningsOutside } from './left-out.ts';

/** A heading's label may follow an emoji, a box, bold type or a section's number. */
const LEAD = String.raw`^[^\p{L}\p{N}]{0,8}(?:x\]\s*)?(?:\d[\d.]{0,9}\s+)?[*\[]*`;
const NUMBER = String.raw`\d{1,9}(?:[.-]\d{1,9})*[a-z]?`;
const AFTER = String.raw`(?![\p{L}\p{N}])[\s*\]:：.)–—-]*`;
const heading = (label: string, flags = 'iu'): RegExp => new RegExp(`${LEAD}${label}${AFTER}`, flags);

/** Documents head their parts in several styles. A style's pattern captures the id or the number. */
interface HeadingStyle {
  format: 'prd' | 'plan';
  pattern: RegExp;
  /** Such a heading is common in prose too, so it counts only with boxes under it. */
  needsBoxes?: boolean;
  /** The prefix makes an id of a bare number. */
  prefix: string;
}

const STORY_ID = `US[-_ ]?(?:[A-Z]{1,10}-?)?${NUMBER}`;
const STYLES: HeadingStyle[] = [
  {
    format: 'prd',
    pattern: heading(String.raw`(?:(?:user\s+)?story[\s:#-]+|(?=US[-_ \d]))(${STORY_ID}|(?:[A-Z]{1,10}-?)?${NUMBER})`),
    prefix: 'story-',
  },
  {
    format: 'plan',
    pattern: heading(String.raw`(?:task|iteration)[\s#-]+((?:[A-Z]{1,10}-?)?${NUMBER}|[A-Z](?=:))`),
    prefix: 'task-',
  },
  { format: 'plan', pattern: heading(String.raw`step\s+(${NUMBER})`), prefix: 'step-', needsBoxes: true },
  { format: 'prd', pattern: heading(`([A-Z]{1,10}-${NUMBER})`, 'u'), prefix: '', needsBoxes: true },
];
/** Under one of these headings, a numbered heading is a task too. */
const TASK_LIST = /^(?:implementation\s+)?(?:tasks|steps)$/i;
const NUMBERED: HeadingStyle = {
  format: 'plan',
  pattern: /^(\d{1,9}[a-z]?)[.)]\s+/,
  prefix: 'task-',
  needsBoxes: true,
};

/** A part is a story or a task: its heading's section, and those under it. */
interface Part {
  heading: Section;
  id: string;
  name: string;
  sections: Section[];
  boxes: Box[];
}

/** Returns null unless headings divide the file into stories, as in a PRD, or into tasks, as in a ralphex plan. */
export function readHeaded(sections: readonly Section[]): Reading | null {
  const boxCount = (parts: readonly { boxes: Box[] }[]): number => sumOf(parts, ({ boxes }) => boxes.length);
  const allBoxes = boxCount(sections);
  const [best] = [...STYLES, NUMBERED]
    .map((style) => {
      const parts = splitIntoParts(sections, style);
      return { style, parts, boxes: boxCount(parts) };
    })
    .filter(({ style, parts, boxes }) => {
      const holdsMost = parts.length > 0 && boxes * 2 >= allBoxes;
      // Stories are often listed above a checklist that is the real work, which a few closing boxes are not.
      return style.needsBoxes
        ? holdsMost && boxes > 0
        : holdsMost || (parts.length > 1 && (boxes > 0 || allBoxes <= parts.length * 2));
    })
    .sort((a, b) => Number(a.style.needsBoxes ?? false) - Number(b.style.needsBoxes ?? false) || b.boxes - a.boxes);
  if (!best) return null;

  const { format } = best.style;
  const unit = format === 'prd' ? 'story' : 'task';
  const parts = best.parts.filter((part) => !part.heading.isPutOff);
  const putOff = best.parts.filter((part) => part.heading.isPutOff).map((part) => part.heading);
  const byFields = new Map(parts.map((part) => [readFields(part), part]));
  const reading = readEach(format, [...byFields.keys()], (fields) => ({
    id: fields.text('id'),
    behavior: fields.text('title') ?? '',
    dependsOn: format === 'prd' ? prerequisitesOf(fields, best.style) : undefined,
    priority: priorityOf(fields),
    notes: byFields
      .get(fields)
      ?.sections.map((each, index) => sectionText(each, index > 0))
      .filter(Boolean),
  }));
  const taken = parts.flatMap((part) => part.sections);
  const title = titleSection(sections);
  return {
    ...reading,
    title: title && oneLine(title.title, TITLE_LENGTH),
    context: contextOf(sections, new Set(taken)),
    entries: format === 'plan' ? inOrder(reading.entries) : reading.entries,
    warnings: [
      ...reading.warnings,
      ...boxWarning(putOff, `A ${unit} under a heading such as "Future" or "Out of scope" is left out`),
      ...warningsOutside(sections, taken, unit),
    ],
  };
}

function splitIntoParts(sections: readonly Section[], style: HeadingStyle): Part[] {
  const parts: Part[] = [];
  const title = titleSection(sections);
  const hasOthers = sections.some((section) => section !== title && style.pattern.test(section.title));
  let open: Part | undefined;
  let list: Section | undefined;
  for (const section of sections) {
    if (open && section.level <= open.heading.level) open = undefined;
    if (list && section.level <= list.level) list = undefined;
    const mayOpen = !open && (style !== NUMBERED || list) && !(section === title && (hasOthers || style.needsBoxes));
    const match = mayOpen ? style.pattern.exec(section.title) : null;
    if (match?.[1]) {
      const name = section.title.slice(match[0].length).replace(/\*\*$|\s#+$/, '');
      open = { heading: section, id: idOf(match[1], style), name, sections: [], boxes: [] };
      parts.push(open);
    }
    if (TASK_LIST.test(section.title)) list = section;
    open?.sections.push(section);
    for (const box of section.boxes) open?.boxes.push(box);
  }
  // Boxes that are numbered after their heading, as OpenSpec's are, are tasks themselves.
  return style === NUMBERED && parts.some(({ boxes }) => /^\d+\.\d/.test(boxes[0]?.text ?? '')) ? [] : parts;
}

function idOf(label: string, { prefix }: HeadingStyle): string {
  return /^\d|^[A-Z]$/i.test(label) ? `${prefix}${label}` : label.replace(' ', '-');
}

/** Matches a line such as `**Priority:** P1` or `- Depends on: US-001`. */
const FIELD = /^(?:[-*+]\s+)?\**(status|priority|depends on|dependencies|blocked by)\**\s*:[\s*]*(.*)/i;
const DONE_MARK = /✅|✔\ufe0f?|✓|\[x\]|[[(](?:done|completed?)[\])]|(?<=[–—-] )(?:done|completed?)$/gi;
const TITLE_LENGTH = 100;

function readFields({ heading, id, name, sections, boxes }: Part): Fields {
  const given: Record<string, string> = {};
  for (const line of sections.flatMap(({ prose }) => prose)) {
    const [, field, value = ''] = FIELD.exec(line.normalize('NFKC')) ?? [];
    if (field) given[field.toLowerCase()] ??= value.split(/\s[|·]\s/)[0] ?? '';
  }
  const isMarked = heading.title.search(DONE_MARK) >= 0;
  const words = isMarked ? name.replace(DONE_MARK, '').replace(/[\s–—-]{1,9}$/, '') : name;
  const title = words.trim() || (heading.prose[0] ?? boxes[0]?.text ?? heading.title);
  return new Fields({ ...given, id, title, done: isMarked || areAllTicked(boxes) }, `line ${heading.line}`);
}

const MENTION = new RegExp(String.raw`\b(?:story\s+(${NUMBER})|(${STORY_ID}|[A-Z]{1,10}-${NUMBER}))`, 'gi');

/** The line is prose, such as "US-001 (login) and the mail server", so only what looks like an id counts. */
function prerequisitesOf(fields: Fields, style: HeadingStyle): string[] {
  const line = fields.text('dependsOn', 'dependencies', 'blockedBy') ?? '';
  if (/^\W*(?:none|no)\b/i.test(line)) return [];
  return [...line.matchAll(MENTION)].map(([, number, id]) => idOf(number ?? id ?? '', style));
}

const OVERVIEW = /\b(?:overview|introduction|summary|goals?)\b/i;
const CONTEXT_LENGTH = 1500;

/** A task such as "Add tests" means nothing without the plan's title and overview. */
function contextOf(sections: readonly Section[], taken: ReadonlySet<Section>): string | undefined {
  const title = titleSection(sections);
  if (!title || taken.has(title)) return undefined;
  const overview = sections.find((each) => !taken.has(each) && !each.isPutOff && OVERVIEW.test(each.title)) ?? title;
  return oneLine([`Part of "${title.title}".`, ...overview.prose].join(' '), CONTEXT_LENGTH);
}
