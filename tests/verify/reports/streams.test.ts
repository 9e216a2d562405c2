import { expect, test } from 'vitest';
import { splitStreams } from '../../../src/verify/reports/read.ts';

test("a loop's line is kept a bounded number of times, and what follows it is still read", () => {
  const lines = splitStreams(`${'y\n'.repeat(150_000)}1 passing\n`).get('');
  expect([lines.length, lines.at(-1)]).toEqual([100_001, '1 passing']);
});
