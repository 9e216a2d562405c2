import type { ListEntry } from '../../core/schema/task-list.ts';
import type { Reading } from '../fields.ts';
import { type Box, boxText, type Section } from '../outline.ts';
import { inOrder } from '../vocabulary.ts';
import { boxWarning, skippedWarnings } from './left-out.ts';

/** Matches `1.2`, `T001` or `US-3` before the words, bold or not. */
const LABEL = /^(?:\*\*)?(\d+(?:\.\d+)+[a-z]?|[A-Z]{1,8}-?\d+(?:\.\d+)*[a-z]?)[.:]?(?:\*\*:?)?\s+(?=\S)/;

interface Placed {
  box: Box;
  section: Section;
}

/** A top-level box is a feature. What lies under it, and its heading, are notes. */
export function readChecklist(sections: readonly Section[]): Reading {
  const all = placedBoxes(sections);
  // One line that starts with "3.5 mm" or "S3" does not make a numbered list.
  const worded = all.filter(({ box }) => box.text !== '' && !box.isOptional);
  const labelled = worded.filter(({ box }) => LABEL.test(box.text)).length;
  const hasIds = labelled > 1 && labelled > worded.length / 2;
  return {
    format: 'checklist',
    entries: all.filter(isWanted).map((each) => boxEntry(each, hasIds ? LABEL : null)),
    warnings: leftOutWarnings(all, sections),
  };
}

/** Matches `2.` or `2.1` before the words. */
const NUMBER = /^(?:\*\*)?(\d{1,9}(?:\.\d{1,9})+|\d{1,9}(?=\.))\.?(?:\*\*)?\s+(?=\S)/;

/** Returns null unless the boxes are numbered `1.`, `2.` and so on, as Kiro's are. Each task waits for the one before. */
export function readKiro(sections: readonly Section[]): Reading | null {
  const all = placedBoxes(sections);
  const numbers = all.flatMap(({ box }) => NUMBER.exec(box.text)?.[1] ?? []);
  if (numbers.length * 2 <= all.length || numbers.every((number) => number.includes('.'))) return null;

  // Kiro often leaves a subtask as far left as its task, so the number says where it belongs.
  const tasks: Placed[] = [];
  for (const { box, section } of all) {
    const last = tasks.at(-1);
    const parent = last?.section === section ? NUMBER.exec(last.box.text)?.[1] : undefined;
    const isSubtask = parent && !box.isPutOff && NUMBER.exec(box.text)?.[1]?.startsWith(`${parent}.`);
    if (isSubtask) last?.box.under.push(`- ${boxText(box)}`);
    else tasks.push({ box: { ...box, under: [...box.under] }, section });
  }
  return {
    format: 'kiro',
    entries: inOrder(tasks.filter(isWanted).map((each) => boxEntry(each, NUMBER))),
    warnings: leftOutWarnings(tasks, sections),
  };
}

function placedBoxes(sections: readonly Section[]): Placed[] {
  return sections.flatMap((section) => section.boxes.map((box) => ({ box, section })));
}

function isWanted({ box }: Placed): boolean {
  return box.text !== '' && !box.isOptional && !box.isPutOff;
}

function leftOutWarnings(placed: readonly Placed[], sections: readonly Section[]): string[] {
  const boxes = placed.map(({ box }) => box).filter(({ isPutOff }) => !isPutOff);
  return [
    ...boxWarning(
      boxes.filter(({ text, isOptional }) => text === '' && !isOptional),
      'A box without words is left out',
    ),
    ...boxWarning(
      boxes.filter(({ isOptional }) => isOptional),
      'An optional task is left out; remove the * after its box to queue it',
    ),
    ...skippedWarnings(sections),
  ];
}

function boxEntry(
  { box: { line, text, done, under }, section: { level, title } }: Placed,
  id: RegExp | null,
): ListEntry {
  const label = id?.exec(text);
  const notes = [level > 1 ? `Section: ${title}` : '', under.join('\n')].filter(Boolean);
  const behavior = text.slice(label?.[0].length ?? 0);
  return { where: `line ${line}`, draft: { id: label?.[1], behavior, notes, claimedDone: done } };
}
