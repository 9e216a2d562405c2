import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitIntoParts } from '../../src/review/parts.ts';

const MAX = 4000;

function added(path: string, lines: string[]) {
  const header = `diff --git a/${path} b/${path}\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n`;
  return { path, patch: Buffer.from(header + lines.map((line) => `+${line}\n`).join('')) };
}

/** Rebuilds the files from the parts alone, going by the line numbers and byte ranges that they state. */
function reassemble(parts) {
  const files: Record<string, string[]> = {};
  for (const { diff } of parts) {
    let [file, number, offset] = [null, null, 0];
    for (const line of diff.split('\n')) {
      const hunk = /^@@ -\S+ \+(\d+)\S* @@(?: one long line, bytes (\d+))?/.exec(line);
      if (line.startsWith('+++ b/')) file = files[line.slice(6)] ??= [];
      else if (hunk) [number, offset] = [Number(hunk[1]), Number(hunk[2] ?? 1) - 1];
      else if (line.startsWith('+')) {
        file[number - 1] = Buffer.from(file[number - 1] ?? '').toString('utf8', 0, offset) + line.slice(1);
        number++;
      }
    }
  }
  return files;
}

test('every line arrives whole under its own number, and no part is too large', () => {
  const line = fc
    .tuple(fc.constantFrom('x', '한', '😀a', '@@ -1 +1 @@'), fc.oneof(fc.nat(60), fc.nat(5000)))
    .map(([unit, times]) => unit.repeat(times));
  const property = fc.property(fc.array(fc.array(line, { minLength: 1 }), { maxLength: 4 }), (contents) => {
    const files = Object.fromEntries(contents.map((lines, index) => [`f${index}`, lines]));
    const parts = splitIntoParts(
      Object.entries(files).map(([path, lines]) => added(path, lines)),
      MAX,
    );
    expect(reassemble(parts)).toEqual(files);
    for (const { diff } of parts) expect(Buffer.byteLength(diff)).toBeLessThanOrEqual(MAX);
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test('a piece of a later hunk counts removed and added lines apart', () => {
  const removed = `-${'r'.repeat(98)}\n`.repeat(50);
  const patch = Buffer.from(`diff --git a/f b/f\n@@ -1 +1 @@\n-a\n+b\n@@ -100,51 +200,2 @@\n same\n${removed}+new\n`);
  const [first, second] = splitIntoParts([{ path: 'f', patch }], MAX);
  const before = 101 + first.diff.match(/^-r/gm).length;
  expect(second.diff).toContain(`diff --git a/f b/f\n@@ -${before} +201 @@ continued\n-r`);
});

test('files that fit are never cut, and an empty change is one empty part', () => {
  const files = ['a', 'b', 'c'].map((path) => added(path, ['x'.repeat(1500)]));
  expect(splitIntoParts(files, MAX).map(({ paths }) => paths)).toEqual([['a', 'b'], ['c']]);
  expect(splitIntoParts([], MAX)).toEqual([{ paths: [], diff: '' }]);
});
