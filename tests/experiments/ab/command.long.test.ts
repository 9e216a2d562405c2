import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readExperiments } from '../../../src/experiments/ab/results.ts';
import { hasSandbox } from '../../support/machine.ts';
import { answer, BUILDS_IT, noted, scenario, until } from '../../support/scenario.ts';

const costs = (costUsd: number) => answer({ usage: { inputTokens: 10, outputTokens: 5, costUsd } });
const NO_CRITIC = { dispatch: { autoCritic: { enabled: false } } };

test('a trial gets the real prompt and checks, and no trace of the answer or of another trial', async () => {
  const story = scenario({
    files: { 'CLAUDE.md': 'long\n', '.gitignore': 'deps\nbuild\n' },
    team: {
      ...NO_CRITIC,
      limits: { attempts: 2 },
      workspace: {
        sandbox: 'off',
        setup: 'mkdir deps; cat *.txt > deps/seen; echo x >> "$NOTES/setup"',
        cache: ['build'],
      },
    },
    agents: { worker: 'echo "ANSWER-$CTXD_FEATURE_ID" > "$CTXD_FEATURE_ID.txt"' },
  });
  story.git('tag', 'v1');
  story.write({ 'tests/hidden.sh': 'test -f B.txt # CONCEALED\n', 'tests/shown.sh': 'test -f A.txt\n' });
  await story.add('A', '--verify', 'sh tests/shown.sh');
  await story.add('B', '--verify', 'sh tests/hidden.sh', '--hidden', 'tests/hidden.sh');
  expect((await story.run()).code).toBe(0);
  story.git('tag', 'v2');
  const real = story.calls('implement');
  const before = { refs: story.git('for-each-ref'), features: (await story.status()).features };
  const setups = story.noted('setup').length;

  const look = `
    found=$( (git cat-file --batch-all-objects --batch; grep -r '' --exclude-dir=.git . ; grep -r TRIED ../check) |
      grep -aoE "(ANSWER|TRIED)-$CTXD_FEATURE_ID|CONCEALED" | sort -u | xargs)
    echo "$CTXD_FEATURE_ID $CTXD_MODEL $(cat CLAUDE.md) $(git tag | xargs) [$found]" >> "$NOTES/saw"
    mkdir -p build; echo "TRIED-$CTXD_FEATURE_ID" | tee build/out deps/out > other.txt`;
  const solve = 'echo "TRIED-$CTXD_FEATURE_ID" > "$CTXD_FEATURE_ID.txt"';
  story.script('worker', [
    `${look}\nif grep -q short CLAUDE.md; then ${solve}; else echo true > tests/shown.sh; fi\n${costs(0.25)}`,
    `rm -f deps/out; test $CTXD_FEATURE_ID = A && ${solve}\n${costs(0.25)}`,
  ]);
  story.write({
    'lab/short.md': 'short\n',
    'lab/ab.yaml': 'control: { model: big }\ntest: { model: small, files: { CLAUDE.md: short.md } }\nrepetitions: 1\n',
  });

  const unconfirmed = await story.ctxd('ab', 'lab/ab.yaml');
  expect(unconfirmed.code).toBe(2);
  expect(unconfirmed.stderr).toMatch(/= 4 runs.*Likely cost: unknown.*can never be significant.*--yes/s);
  expect(story.calls('implement')).toHaveLength(2);

  const result = await story.json('ab', 'lab/ab.yaml', '--yes');
  expect(story.noted('saw')).toEqual([
    'A big long v1 []',
    'A small short v1 []',
    'B small short v1 []',
    'B big long v1 []',
  ]);
  expect(result).toMatchObject({
    control: 0.5,
    test: 1,
    improvement: 0.5,
    interval: [-1, 1],
    pValue: 1,
    isSignificant: false,
    complete: true,
    costUsd: 1.5,
    arms: { control: { firstAttemptRate: 0, costPerSuccess: 1 }, test: { firstAttemptRate: 1, costPerSuccess: 0.25 } },
  });
  const replayed = story.calls('implement').slice(2);
  for (const { featureId, prompt } of replayed.filter(({ attempt }) => attempt === 1)) {
    expect(prompt).toBe(real.find((call) => call.featureId === featureId).prompt);
  }
  expect(replayed[1].prompt).toContain('edits to pinned files were thrown away: tests/shown.sh');
  expect(story.noted('setup').length - setups).toBe(2);
  expect({ refs: story.git('for-each-ref'), features: (await story.status()).features }).toEqual(before);

  const state = join(story.home, '.local/state/ctxd');
  const [key] = readdirSync(state);
  expect(existsSync(join(state, key, 'lab/trial-1/lock'))).toBe(true);
  expect(existsSync(join(state, key, 'lab/trial-1/bench'))).toBe(false);
  expect(readExperiments({ dataDir: join(story.root, '.git/ctxd') })).toEqual([result]);
});

test('it stops at the budget, at a rate limit and at Ctrl-C, and goes on without paying twice', async () => {
  const story = scenario({
    team: { ...NO_CRITIC, workspace: { sandbox: 'off' } },
    agents: { worker: `${BUILDS_IT}\n${costs(1)}` },
  });
  await story.add('A');
  await story.run();
  story.write({ 'ab.json': '{ "control": {}, "test": { "strategy": "Ranked" }, "tasks": ["a"], "repetitions": 2 }' });
  const works = `echo x >> "$NOTES/paid"\n${BUILDS_IT}\n${costs(1)}`;

  story.script('worker', works);
  const poor = await story.ctxd('ab', 'ab.json', '--yes', '--budget', '2.5');
  expect(poor.stderr).toMatch(/Likely cost: about \$4\.00.*\[2\/4\] A test #1: passed.*\$2\.00 of the \$2\.50 budget/s);
  expect(poor).toMatchObject({ code: 3, stdout: expect.stringContaining('partial') });

  story.script('worker', answer({ error: { kind: 'rate_limit' } }));
  expect(await story.ctxd('ab', 'ab.json', '--yes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('rate limit'),
  });

  story.script(
    'worker',
    `if [ $(wc -l < "$NOTES/paid") = 3 ]; then echo x > "$NOTES/waits"; ${until('never')}; fi\n${works}`,
  );
  const running = story.spawn(['ab', 'ab.json', '--yes']);
  await noted(story, 'waits');
  expect((await story.ctxd('ab', 'ab.json', '--yes')).stderr).toContain('is already running');
  running.child.kill('SIGINT');
  expect((await running.exited).code).toBe(1);

  story.script('worker', works);
  const result = await story.json('ab', 'ab.json', '--yes');
  expect(result).toMatchObject({ control: 1, test: 1, complete: true, costUsd: 4, costComplete: false });
  expect(await story.json('ab', 'ab.json')).toEqual(result);
  expect(story.noted('paid')).toHaveLength(4);
});

test.skipIf(!hasSandbox)(
  'the sandbox masks the checkout, and a note that gave the answer away is not replayed',
  async () => {
    const story = scenario({
      team: { ...NO_CRITIC, limits: { attempts: 1 }, workspace: { sandbox: 'required' } },
      agents: { worker: `if [ $CTXD_FEATURE_ID = B ] || grep -q HINT "$PROMPT"; then ${BUILDS_IT}; fi` },
    });
    await story.add('A');
    await story.run();
    await story.ok('note', 'A', 'HINT: write A.txt');
    await story.add('B');
    await story.run();
    await story.ok('retry', 'A');
    expect((await story.run()).code).toBe(0);
    expect(story.git('show', 'HEAD~:.ctxd/features.jsonl')).toContain('HINT');

    story.script(
      'worker',
      `echo "$(ls -A '${story.root}/.git') $(ls '${story.root}') $(ls *.txt) $(git log --oneline | wc -l)" \\
      $( (cat "$PROMPT"; git cat-file --batch-all-objects --batch) | grep -ac HINT) >> "$NOTES/saw"\n${BUILDS_IT}`,
    );
    story.write({ 'ab.yaml': 'control:\ntest: { strategy: map }\ntasks: [A]\nrepetitions: 1\n' });
    expect(await story.json('ab', 'ab.yaml', '--yes')).toMatchObject({ control: 1, test: 1, costUsd: null });
    expect(story.noted('saw').map((line) => line.trim())).toEqual(['B.txt 1 0', 'B.txt 1 0']);
  },
);
