import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { answer, BUILDS_IT, scenario } from '../support/scenario.ts';

test("stats and the report tell of a real run, with the Worker's edits taken from git", async () => {
  const usage = { inputTokens: 90, outputTokens: 10, costUsd: 0.5 };
  const report = answer({ usage, filesRead: ['read.js'] });
  const story = scenario({
    files: { 'greeting.js': 'greeting\n', 'farewell.js': 'farewell\n', 'read.js': '', 'edited.js': '' },
    team: {
      agents: [{ name: 'worker', model: 'm1' }],
      context: { strategy: 'ranked' },
      limits: { attempts: 2 },
      verify: { gates: { static: ['true'] } },
    },
    agents: { worker: [`echo 1 >> edited.js; ${report}`, `echo 2 >> greeting.js; ${BUILDS_IT}; ${report}`] },
  });
  expect(await story.json('stats')).toMatchObject({ groups: [], rows: [] });
  await story.ok('add', 'greeting farewell', '--verify', 'test -f F01.txt');
  await story.ok('add', '=greeting farewell', '--verify', 'false');
  await story.run();
  const journal = story.read('.git/ctxd/journal.jsonl');

  const { groups, rows } = await story.json('stats', '--since', '1h');
  expect(groups).toMatchObject([
    {
      stamp: { model: 'm1' },
      tasks: 2,
      buildSuccessRate: 1,
      testSuccessRate: 0.5,
      costPerSuccess: 2,
      wasteRatio: 0.75,
    },
  ]);
  const relevance = { missing: ['edited.js', 'read.js'], unused: ['farewell.js'] };
  expect(rows).toMatchObject([
    { commit: story.git('rev-parse', 'main'), base: story.git('rev-parse', 'main~'), relevance },
    { commit: null, blockReason: 'attempts_exhausted', relevance: { neededFiles: 3 } },
  ]);
  expect(await story.ok('stats')).toMatch(/Full success +50% +1 of 2; 95% interval 9% to 91%.*at least \$2\.00/s);
  expect((await story.ctxd('stats', '--until', '2027-02-30')).code).toBe(2);
  expect(readFileSync(await story.ok('report'), 'utf8')).toContain('=greeting farewell');
  expect(story.read('.git/ctxd/journal.jsonl')).toBe(journal);
  expect(story.git('status', '--porcelain')).toBe('');
});
