import { warningAbout } from '../fields.ts';
import type { Box, Section } from '../outline.ts';

export function boxWarning(boxes: readonly Pick<Box, 'line'>[], problem: string): string[] {
  return warningAbout(
    boxes.map(({ line }) => `line ${line}`),
    problem,
  );
}

/** Tells of the boxes in these sections that are put off, and of the lines that only look like boxes. */
export function skippedWarnings(sections: readonly Section[]): string[] {
  return [
    ...boxWarning(
      sections.flatMap(({ boxes }) => boxes.filter(({ isPutOff }) => isPutOff)),
      'A box under a heading such as "Future" or "Out of scope" is left out; move it to queue it',
    ),
    ...boxWarning(
      sections.flatMap(({ strays }) => strays.map((line) => ({ line }))),
      'A line looks like a box but is left out; write it as "- [ ] words", outside any fence or comment, to queue it',
    ),
  ];
}

/** Tells of every box outside the sections that became features. `unit` is what the format calls such a section. */
export function warningsOutside(all: readonly Section[], taken: readonly Section[], unit: string): string[] {
  const isTaken = new Set(taken);
  const others = all.filter((section) => !isTaken.has(section));
  const loose = others.flatMap(({ boxes }) => boxes.filter(({ isPutOff }) => !isPutOff));
  return [...boxWarning(loose, `A box that is in no ${unit} is left out`), ...skippedWarnings(others)];
}
