import { expect, onTestFinished } from 'vitest';
import { processRow } from '../../src/process/tree.ts';
import { assertPromises, daemonAddress, leftovers } from './promises.ts';
import { Story, type StoryOptions } from './story.ts';

export { answer, BUILDS_IT, NO_FINDINGS, outcomes, type Story, until } from './story.ts';

/** A story for one test. When the test ends, its daemon is stopped and the eight promises are checked. */
export function scenario(options?: StoryOptions) {
  const story = new Story({ recordsFiles: true, ...options });
  onTestFinished(async () => {
    try {
      const daemon = daemonAddress(story);
      if (daemon && (processRow(daemon.pid)?.startedAt ?? null) === daemon.startedAt)
        await story.ctxd('stop', '--force');
      await expect.poll(() => leftovers(story), { timeout: 10_000 }).toEqual([]);
      assertPromises(story);
    } finally {
      story.remove();
    }
  });
  return story;
}

/** Waits until the journal holds an entry with these fields. */
export async function happened(story: Story, fields: Record<string, unknown>) {
  await expect.poll(() => story.entries()).toContainEqual(expect.objectContaining(fields));
}

/** Waits until a script has appended this many lines to `$NOTES/<name>`. */
export async function noted(story: Story, name: string, lines = 1) {
  await expect.poll(() => story.noted(name).length).toBeGreaterThanOrEqual(lines);
}
