import type { ListEntry } from '../../core/schema/task-list.ts';
import type { Reading } from '../fields.ts';
import { areAllTicked, type Box, boxText, type Section } from '../outline.ts';
import { warningsOutside } from './left-out.ts';

/** Matches "Phase 3: Name" or "Phase 3.1 - Name", perhaps after an emoji or in bold. */
const PHASE = /^[^\p{L}\p{N}]{0,8}phase\s+(\d+(?:\.\d+)*[a-z]?|[a-z])\b[\s*:.–—-]*/iu;
/** Matches "T001", perhaps in bold or brackets, or after a mark such as "[P]". */
const TASK = /^(?:\[\w+\]\s*)?[*[`]*T-?\d+/;
const STORY = /user\sstory|\bUS-?\d/i;
const STORY_MARK = /\[US-?\d+\]/i;

interface Phase {
  heading: Section;
  number: string;
  name: string;
  sections: Section[];
  boxes: Box[];
}

/** Returns null unless the file has phases of numbered tasks. A phase is a feature, and its tasks are notes. */
export function readSpecKit(sections: readonly Section[]): Reading | null {
  const phases = splitIntoPhases(sections).filter(({ heading, boxes }) => boxes.length > 0 && !heading.isPutOff);
  const tasks = phases.flatMap(({ boxes }) => boxes);
  const isNumbered = ({ text }: Box): boolean => TASK.test(text);
  const inPhase = new Set(tasks);
  const outside = sections.flatMap(({ boxes }) => boxes).filter((box) => !inPhase.has(box));
  const headedTasks = phases.flatMap((phase) => phase.sections).some(({ title }) => TASK.test(title));
  if (
    !headedTasks &&
    tasks.filter(isNumbered).length <= outside.filter((box) => isNumbered(box) && !box.isPutOff).length
  )
    return null;

  // Every specification has a "Setup" and a "Polish", so the behaviour says of what.
  const subject = sections.find(({ level, title }) => level === 1 && !PHASE.test(title))?.title ?? '';
  const prerequisites = prerequisitesOf(phases);
  return {
    format: 'speckit',
    entries: phases.map((phase, index) =>
      phaseEntry(phase, subject.replace(/^tasks\b:?\s*/i, ''), prerequisites[index]),
    ),
    warnings: warningsOutside(
      sections,
      phases.flatMap((phase) => phase.sections),
      'phase',
    ),
  };
}

function splitIntoPhases(sections: readonly Section[]): Phase[] {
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
    ...section.boxes.map(boxText),
  ]);
  const behavior = subject ? `${subject}: ${phase.name}` : phase.name;
  const claimedDone = areAllTicked(phase.boxes);
  return { where: `line ${phase.heading.line}`, draft: { id: idOf(phase), behavior, dependsOn, notes, claimedDone } };
}
