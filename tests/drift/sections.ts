import { beforeAll, describe, expect, test } from 'vitest';
import { checkDrift } from '../../src/drift/check.ts';
import { Scratch } from '../support/scratch.ts';

export const block = (...lines: string[]) => ['```', ...lines, '```'].join('\n');

/** Adds enough commits for the history to count as long. */
export function lengthen(project) {
  for (let count = 0; count < 20; count++) project.git('commit', '--allow-empty', '-qm', 'Work');
}

/**
 * Tests texts against a project of one commit, so that git has never seen what is missing and the words alone decide.
 * Each of `drift` is a text, the type of the one issue that it must give, and a part of that issue's description.
 */
export function testTexts(files: Record<string, string>, drift: string[][], notDrift: string[]) {
  const found = new Map<string, { type: string; description: string }[]>();

  // One document with a section for each case, so that git runs once.
  beforeAll(async () => {
    const texts = [...drift.map(([text]) => text), ...notDrift];
    const sections = texts.map((text, index) => `## Part ${index}\n\n${text}\n`);
    const project = new Scratch({ ...files, 'CLAUDE.md': sections.join('\n') });
    const [{ issues }] = await checkDrift(project.root).finally(() => project.remove());
    let first = 1;
    for (const [index, section] of sections.entries()) {
      const next = first + section.split('\n').length;
      found.set(
        texts[index],
        issues.filter(({ line }) => line >= first && line < next),
      );
      first = next;
    }
  });

  describe('drift', () => {
    test.each(drift)('%s', (text, type, subject) => {
      expect(found.get(text)).toMatchObject([{ type, description: expect.stringContaining(subject) }]);
    });
  });

  describe('no drift', () => {
    test.each(notDrift)('%s', (text) => {
      expect(found.get(text)).toEqual([]);
    });
  });
}
