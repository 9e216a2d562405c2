import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/core/limits.ts';
import { hasCli, modelServer, realAgent } from '../support/agent-clis.ts';
import { answer, BUILDS_IT, happened, NO_FINDINGS, type Story, scenario } from '../support/scenario.ts';

const costs = (costUsd: number) => answer({ usage: { costUsd } });
const summary = ({ id, state, attempts, blocked }) => `${id} ${blocked?.reason ?? state} ${attempts}`;

/** Every file that ctxd keeps beside the repository, apart from git objects. */
function records(story: Story) {
  const folder = join(story.root, '.git', 'ctxd');
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile());
}

test('at a usage limit the fallback takes over; with both limited, the wait outlasts a restart', async () => {
  const later = new Date(Date.now() + 5 * 3600_000).toISOString();
  const story = scenario({
    team: { agents: [{ name: 'worker', fallback: 'spare' }] },
    agents: {
      worker: `touch half; ${answer({ error: { kind: 'rate_limit', retryAt: later } })}`,
      spare: `test -f half && ${BUILDS_IT}; [ $CTXD_FEATURE_ID = F01 ] || ${answer({ error: { kind: 'rate_limit' } })}`,
    },
  });
  await story.add('F01');
  await story.add('F02');
  const first = story.spawn(['run']);
  await happened(story, { type: 'paused' });
  first.child.kill('SIGKILL');
  await first.exited;
  await story.ok('start', '-d');
  await expect.poll(() => story.entries('paused')).toHaveLength(2);

  const { paused, features } = await story.status();
  expect(paused).toMatchObject({ reason: 'rate_limit', until: story.entries('paused')[0].until });
  expect(story.entries('agent_limited').map(({ until }) => until)).toEqual([later, paused.until]);
  expect(features.map(summary)).toEqual(['F01 passing 1', 'F02 active 0']);
  expect(story.calls('implement').map(({ agent }) => agent)).toEqual(['worker', 'spare', 'spare']);

  story.script('worker', BUILDS_IT);
  await story.ok('resume');
  expect(await story.ok('wait', 'F02')).toBe('F02 passing');
});

test('run waits for the reset time that the agent gave, and then goes on', async () => {
  const soon = `node -p 'JSON.stringify({ error: { kind: "rate_limit", retryAt: new Date(Date.now() + 2000) } })'`;
  const story = scenario({
    agents: { worker: `if [ -f limited ]; then ${BUILDS_IT}; else touch limited; ${soon}; fi` },
  });
  await story.add('F01');

  expect((await story.run()).features.map(summary)).toEqual(['F01 passing 1']);

  const [{ until }] = story.entries('agent_limited');
  expect(story.entries('job_started').findLast(({ task }) => task === 'implement').at >= until).toBe(true);
});

test('featureUsd blocks one feature, dayUsd pauses them all, and start says what it cannot enforce', async () => {
  const story = scenario({
    team: {
      limits: { attempts: 9, featureUsd: 0.8, dayUsd: 1.5 },
      agents: [
        { name: 'other', cli: 'codex' },
        { name: 'paid', cli: 'claude' },
      ],
    },
    agents: { worker: `echo $CTXD_ATTEMPT > wrong; ${costs(0.4)}` },
  });
  story.env.ANTHROPIC_API_KEY = 'a-dummy-key';
  for (const id of ['F01', 'F02', 'F03']) await story.add(id);

  const { stderr } = await story.ctxd('start', '-d');
  await happened(story, { type: 'paused' });

  const { paused, features } = await story.status();
  expect(features.map(summary)).toEqual(['F01 budget 2', 'F02 budget 2', 'F03 active 0']);
  expect(paused).toMatchObject({ reason: 'budget', message: expect.stringContaining('$1.60 is spent today') });
  expect(stderr).toContain('limits.featureUsd and limits.dayUsd cannot be enforced for other (codex)');
  expect(stderr).toContain('ANTHROPIC_API_KEY is set, so agent "paid" is billed');
});

test('agentSeconds, idleSeconds and stuck each end a feature; the same words with new diffs do not', async () => {
  const story = scenario({
    team: { limits: { agentSeconds: 3, idleSeconds: 1.5 } },
    agents: {
      worker: 'echo "$CTXD_ATTEMPT" > wrong; echo "All done."',
      same: 'echo 1 > wrong; echo "Try number $CTXD_ATTEMPT."',
      endless: [`${BUILDS_IT}; while :; do echo busy; sleep 0.1; done`, 'true'],
      silent: [`${BUILDS_IT}; sleep 600`, 'true'],
    },
  });
  for (const agent of ['worker', 'same', 'endless', 'silent']) await story.add(agent, '--agent', agent);

  const { features } = await story.run();

  expect(features.map(summary)).toEqual([
    'worker attempts_exhausted 3',
    'same stuck 2',
    'endless passing 2',
    'silent passing 2',
  ]);
  expect(
    story
      .entries('attempt_failed')
      .slice(-2)
      .map(({ failure }) => failure.message),
  ).toEqual([
    'The agent was still running after 3.0s. Its files are kept.',
    'The agent printed nothing for 1.5s. Its files are kept.',
  ]);
});

test("trouble that is not the feature's fault pauses, spends nothing, and ends when the team file is mended", async () => {
  const story = scenario({ team: { workspace: { setup: 'echo no network; exit 7' } } });
  await story.add('F01');
  await story.add('F02');
  const worker = (...command: string[]) => ({ agents: [{ name: 'worker', cli: 'command', command }] });
  const troubles = [
    [{}, 'setup', /exited with code 7.*no network/s],
    [{ workspace: {}, verify: { gates: { static: ['exit 4'] } } }, 'red_baseline', /`exit 4`/],
    [{ verify: {}, ...worker('no-such-agent') }, 'agent_unavailable', /no-such-agent was not found/],
    [worker('sh', '-c', 'echo bad flag >&2; exit 2'), 'agent_unavailable', /failed at once.*bad flag/],
    [worker('sh', '-c', answer({ error: { kind: 'auth' } })), 'auth', /failed login/],
  ] as const;
  await story.ok('start', '-d');

  for (const [index, [changes, reason, message]] of troubles.entries()) {
    if (index > 0) story.configure(changes);
    await happened(story, { type: 'paused', reason, message: expect.stringMatching(message) });
  }

  expect((await story.status()).features.map(summary)).toEqual(['F01 active 0', 'F02 not_started 0']);
  expect(story.calls()).toEqual([]);
  story.configure({ agents: [] });
  await happened(story, { type: 'feature_passed', featureId: 'F02' });
  expect(story.entries('attempt_failed')).toEqual([]);
});

test.for(['claude', 'codex'] as const)(
  'with a bad key, %s pauses the daemon after few requests',
  async (cli, { skip }) => {
    skip(!hasCli(cli));
    const server = await modelServer([{ status: 401, message: 'Invalid API key.' }]);
    const story = scenario();
    story.configure({ agents: [realAgent(cli, story.home, server, 'worker')] });
    await story.add('F01');

    const { paused, features } = await story.run();

    expect(paused.reason).toBe('auth');
    expect(features.map(summary)).toEqual(['F01 active 0']);
    expect(server.requests.length).toBeLessThanOrEqual(3);
  },
);

test('floods from an agent and a check leave capped logs, and the answer at their end is read', async () => {
  const lines = 'yes "a line of output, of no interest to anyone at all" | head -c 100000000';
  const oneLine = 'head -c 100000000 /dev/zero | tr "\\0" x; echo';
  const story = scenario({
    agents: { worker: `${BUILDS_IT}; ${lines}; ${oneLine}; ${costs(0.5)}`, critic: `${oneLine}; ${NO_FINDINGS}` },
  });
  await story.add(
    'F01',
    '--verify',
    `test -f F01.txt && { ${lines}; ${oneLine}; echo the end; }`,
    '--expect',
    'the end',
  );

  expect((await story.run()).features).toMatchObject([{ state: 'passing', attempts: 1, costUsd: 0.5 }]);

  for (const path of records(story)) expect(statSync(path).size, path).toBeLessThan(LIMITS.logBytes + 1000);
  expect(statSync(join(story.root, '.git/ctxd/journal.jsonl')).size).toBeLessThan(100_000);
});

test('300 KB of Korean from a file or stdin arrives whole, and past the limit nothing is added', async () => {
  const korean = `처음 ${'실손 보험은 "무엇"인가요? $HOME `ls`\n'.repeat(6500)}끝`;
  const story = scenario();
  story.write({ '요구 사항.md': `\ufeff${korean.replaceAll('\n', '\r\n')}\r\n` });
  await story.ok('start', '-d');

  await story.ok('add', '--file', '요구 사항.md', '--verify', 'test -f F01.txt');
  await story.spawn(['add', '-', '--verify', 'test -f F02.txt'], { input: korean }).exited;
  const tooLong = await story.spawn(['add', '-'], { input: korean.repeat(4) }).exited;

  expect(await story.ok('wait')).toBe('F01 passing\nF02 passing');
  expect(story.calls().map(({ prompt }) => prompt.includes(korean))).toEqual([true, true, true, true]);
  expect(tooLong).toMatchObject({ code: 2, stderr: expect.stringContaining('limit of 1024 KB') });
});

test('secrets that an agent or a check prints reach no journal, log, prompt or terminal', async () => {
  const secrets = { inEnv: 'sk-env-0123456789abcdefghij', inTeam: 'team"0123456789abcdefghij' };
  const split = 'printf "%.10s" "$MY_API_KEY"; sleep 0.1; echo "$MY_API_KEY" | cut -c11-';
  const tells = `node -p 'const { MY_API_KEY: a, MY_TOKEN: b } = process.env; JSON.stringify({ summary: a + b, followUps: [b], filesRead: [a] })'`;
  const story = scenario({
    team: { agents: [{ name: 'worker', env: { MY_TOKEN: secrets.inTeam } }] },
    agents: { worker: [`touch wrong; env; env >&2; ${split}; ${tells}`, 'env | grep MY_ >&2; exit 1'] },
  });
  story.env.MY_API_KEY = secrets.inEnv;
  await story.add('F01', '--verify', `env; ${split}; false`);

  const { stdout, stderr } = await story.run();

  const written = records(story).map((path) => readFileSync(path, 'utf8'));
  const everything = [...written, ...story.calls().map(({ prompt }) => prompt), stdout, stderr].join('\n');
  expect(everything).toContain('MY_API_KEY=[redacted]');
  expect(everything).toContain('MY_TOKEN=[redacted]');
  expect(everything.match(/.{0,60}0123456789abcdefghij/g)).toBeNull();
});
