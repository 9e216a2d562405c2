import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HeadTailBuffer, TailBuffer } from '../../src/process/buffers.ts';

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

test('a tail gives any number of its last bytes, wherever its ring has wrapped', () => {
  const size = fc.integer({ min: 1, max: 20 });
  const property = fc.property(fc.array(fc.string()), size, size, (chunks, capacity, wanted) => {
    const tail = new TailBuffer(capacity);
    for (const chunk of chunks) tail.push(Buffer.from(chunk));
    expect(tail.text(wanted)).toBe(chunks.join('').slice(-Math.min(capacity, wanted)));
  });
  fc.assert(property, { seed: 1 });
});
