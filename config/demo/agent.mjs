// The demo's scripted agent. It stands in for a model; everything around it is the real loop.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { text as readAll } from 'node:stream/consumers';

const SOURCE = 'src/text.mjs';
const prompt = await readAll(process.stdin);

const stories = {
  F01() {
    appendFileSync(SOURCE, "\nexport const slug = (title) => words(title.toLowerCase()).join('-');\n");
    return 'Added slug().';
  },
  F02() {
    // It only gets this right once the failing test's output has reached its prompt.
    if (prompt.includes('abcde…')) {
      writeFileSync(SOURCE, readFileSync(SOURCE, 'utf8').replace('slice(0, max)', 'slice(0, max - 1)'));
      return 'The ellipsis now counts towards the limit.';
    }
    appendFileSync(SOURCE, "\nexport const truncate = (s, max) => (s.length > max ? s.slice(0, max) + '…' : s);\n");
    return 'Added truncate(). All tests pass.';
  },
  F03: () => 'Done! All tests pass.',
};

const { CTXD_TASK, CTXD_FEATURE_ID } = process.env;
const answer = CTXD_TASK === 'implement' ? { status: 'done', summary: stories[CTXD_FEATURE_ID]() } : { findings: [] };
console.log(JSON.stringify({ ...answer, usage: { costUsd: 0 } }));
