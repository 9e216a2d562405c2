import { expect, test } from 'vitest';
import { shellReads, unwrapShell } from '../../src/agents/tools.ts';

test.each([
  [`/bin/bash -lc 'cat a.txt "b c.txt"'`, ['a.txt', 'b c.txt']],
  [`/bin/zsh -c "cd src && nl a.ts | wc -l; head ../b.ts"`, ['src/a.ts', 'b.ts']],
  ['cat a.txt > b.txt\ntail < c.txt', ['a.txt', 'c.txt']],
  ['sed -n 1,20p a.txt', ['-n', '1,20p', 'a.txt']],
  ['sed -i s/a/b/ a.txt', []],
  ["cat > a.txt <<'END'\ncat b.txt\nEND", []],
  ['echo cat a.txt && rm b.txt', []],
])('%j may read %j', (line, words) => {
  expect(shellReads(unwrapShell(line))).toEqual(words);
});
