import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eachRun, hasCli, modelServer, realAgent } from '../support/agent-clis.ts';
import { answer, BUILDS_IT, happened, noted, outcomes, scenario } from '../support/scenario.ts';

const printing = (...events: object[]) => events.map(answer).join('\n');
/** Stands in for a CLI, whose arguments the script finds in `$*`. */
const standIn = (cli: string, script: string, env = {}) => ({
  name: 'worker',
  cli,
  command: ['sh', '-c', script, 'sh'],
  env,
});
const claudeResult = (total_cost_usd: number) => ({
  type: 'result',
  subtype: 'success',
  is_error: false,
  total_cost_usd,
});

test('with no settings, $200 a run pauses after one run, and start says what a night can cost', async () => {
  const story = scenario({ agents: { worker: `echo $CTXD_ATTEMPT > wrong; ${answer({ usage: { costUsd: 200 } })}` } });
  for (const id of ['F01', 'F02']) await story.add(id);

  const { stderr } = await story.ctxd('start', '-d');
  await happened(story, { type: 'paused', reason: 'budget' });

  expect(stderr).toMatch(/Spend: at most \$100.00 a day .*\$200.00 in a night.* 20,000,000 tokens/);
  expect((await story.status()).paused.message).toContain('$200.00 is billed today');
  expect(story.calls('implement')).toHaveLength(1);

  story.configure({ limits: { dayUsd: null } });
  await happened(story, { type: 'feature_blocked', featureId: 'F02' });
});

test("a subscription's notional cost counts only towards a limit that the user set", async () => {
  const script = `echo "$*" >> "$NOTES/args"; ${BUILDS_IT}\n${printing(claudeResult(200))}`;
  const story = scenario({ team: { agents: [standIn('claude', script, { CLAUDE_CODE_OAUTH_TOKEN: 'dummy' })] } });
  for (const id of ['F01', 'F02']) await story.add(id);
  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 1']);
  expect(story.noted('args').join()).toMatch(/--print/);
  expect(story.noted('args').join()).not.toMatch(/--max-budget-usd/);

  story.configure({ limits: { dayUsd: 100 } });
  await story.add('F03');
  await story.ok('start', '-d');
  await happened(story, { type: 'paused', reason: 'budget' });
});

test('a CLI that reports no cost is held to its uncached tokens, unless it is on a subscription', async () => {
  const usage = { input_tokens: 40e6, cached_input_tokens: 30e6, output_tokens: 1e6 };
  const story = scenario({
    team: { agents: [standIn('codex', `${BUILDS_IT}\n${printing({ type: 'turn.completed', usage })}`)] },
  });
  const logIn = (auth_mode: string) =>
    writeFileSync(join(story.home, '.codex/auth.json'), JSON.stringify({ auth_mode }));
  mkdirSync(join(story.home, '.codex'));
  logIn('chatgpt');
  for (const id of ['F01', 'F02']) await story.add(id);
  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 1']);

  logIn('apikey');
  for (const id of ['F03', 'F04', 'F05']) await story.add(id);
  await story.ok('start', '-d');
  await happened(story, { type: 'paused', reason: 'budget', message: expect.stringContaining('22,000,000 tokens') });
});

test('five features in a row that run out of attempts pause the daemon, and a landing starts the count again', async () => {
  const story = scenario({
    team: { limits: { attempts: 1 } },
    agents: {
      worker: `case $CTXD_FEATURE_ID in good*) ${BUILDS_IT};; asks) ${answer({ status: 'blocked', summary: 'Which?' })}\n;; esac`,
    },
  });
  const ids = ['a', 'good', 'b', 'c', 'asks', 'd', 'e', 'f', 'g', 'good2'];
  const list = ids.map((id) => ({ id, behavior: `${id}.txt exists`, verification: `test -f ${id}.txt` }));
  writeFileSync(join(story.base, 'list.json'), JSON.stringify(list));
  await story.ok('import', join(story.base, 'list.json'));

  const { paused, features } = await story.run();
  expect(paused).toMatchObject({ reason: 'failing', message: expect.stringContaining('b, c, d, e') });
  expect(outcomes(features).slice(-3)).toEqual(['attempts_exhausted 1', 'not_started 0', 'not_started 0']);

  expect(outcomes((await story.run()).features).slice(-2)).toEqual(['attempts_exhausted 1', 'passing 1']);
});

test('what a run had used when the daemon was killed still counts', async () => {
  const tokens = { input: 1, output: 1, reasoning: 0, cache: { read: 0, write: 0 } };
  const step = { type: 'step_finish', sessionID: 'ses_1', part: { reason: 'tool-calls', cost: 150, tokens } };
  const said = { type: 'text', sessionID: 'ses_1', part: { text: 'Still busy.' } };
  const story = scenario({ team: { agents: [standIn('opencode', `${printing(step, said)}\nsleep 600`)] } });
  await story.add('F01');
  const daemon = story.spawn(['start']);
  await expect.poll(async () => (await story.ctxd('logs', 'F01')).stdout).toContain('Still busy.');
  daemon.child.kill('SIGKILL');
  await daemon.exited;

  await story.ok('start', '-d');
  await happened(story, { type: 'paused', reason: 'budget' });
  expect((await story.status()).features).toMatchObject([{ costUsd: 150, costComplete: false, attempts: 0 }]);
});

test.skipIf(!hasCli('claude'))("Claude Code's paid extra usage is billed, and hands over to the fallback", async () => {
  const renews = Math.floor(Date.now() / 1000) + 3600;
  const server = await modelServer(eachRun([{ shell: BUILDS_IT }, { answer: { status: 'done', summary: 'Done.' } }]), {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(renews),
    'anthropic-ratelimit-unified-overage-status': 'allowed',
  });
  const story = scenario({ agents: { spare: BUILDS_IT } });
  const worker = realAgent('claude', story.home, server, 'worker');
  const { ANTHROPIC_API_KEY: _key, ...env } = worker.env;
  story.configure({ agents: [{ ...worker, env: { ...env, CLAUDE_CODE_OAUTH_TOKEN: 'dummy' }, fallback: 'spare' }] });
  for (const id of ['F01', 'F02']) await story.add(id);

  expect(outcomes((await story.run()).features)).toEqual(['passing 1', 'passing 1']);
  const built = story.entries('job_finished').filter(({ task }) => task === 'implement');
  expect(built.map(({ runs }) => runs)).toMatchObject([[{ agent: 'worker', billed: true }], [{ agent: 'spare' }]]);
  expect(story.entries('agent_limited')).toMatchObject([{ until: new Date(renews * 1000).toISOString() }]);
});

test.skipIf(!hasCli('claude'))('Claude Code reports its cost when it is stopped', async () => {
  const server = await modelServer([{ shell: 'echo busy >> "$NOTES/busy"; sleep 600' }]);
  const story = scenario();
  story.configure({ agents: [realAgent('claude', story.home, server, 'worker')] });
  await story.add('F01');
  await story.ok('start', '-d');
  await noted(story, 'busy');
  await story.ok('stop', '--force');

  expect((await story.status()).features[0].costUsd).toBeGreaterThan(0);
});
