import { expect, test } from 'vitest';
import { HeadTailBuffer } from '../../src/process/buffers.ts';

function through(text: string, size: number) {
  const ends = new HeadTailBuffer(size);
  for (const byte of Buffer.from(text)) ends.push(Buffer.of(byte));
  return ends.text();
}

test('output that fits is whole, also where a character straddles the two halves', () => {
  expect(through('가나다', 5)).toBe('가나다');
});

test('of longer output, the middle is left out, and that is said', () => {
  expect(through('start, middle, end', 5)).toMatch(/^start\n.*left out.*\n, end$/);
});
