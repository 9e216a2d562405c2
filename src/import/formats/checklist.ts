import type { ListEntry } from '../../core/schema/task-list.ts';
import type { Box, Section } from '../outline.ts';
import { type Reading, warningAbout } from '../reading.ts';

/** `1.2`, `T001` or `US-3` before the words, bold or not. */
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
    entries: boxes.map(({ box, section }) => entryOf(box, section, hasIds)),
    warnings: warningAbout(empty, 'A box without words is left out'),
  };
}

function entryOf({ line, text, done, under }: Box, { level, title }: Section, hasIds: boolean): ListEntry {
  const label = hasIds ? LABEL.exec(text) : null;
  const notes = [level > 1 ? `Section: ${title}` : '', under.join('\n')].filter(Boolean);
  const behavior = text.slice(label?.[0].length ?? 0);
  return { where: `line ${line}`, draft: { id: label?.[1], behavior, notes, claimedDone: done } };
}
