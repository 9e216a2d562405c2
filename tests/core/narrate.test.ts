import { expect, test } from 'vitest';
import { costText } from '../../src/core/view/narrate.ts';

test.each([
  [0.0162, 'at least $0.01'],
  [0.00279, 'at least $0.0027'],
  [0.29, 'at least $0.29'],
])('a known part of %d is never overstated', (known, text) => {
  expect(costText(known, false)).toBe(text);
});
