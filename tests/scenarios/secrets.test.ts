import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answer, BUILDS_IT, NO_FINDINGS, outcomes, type Story, scenario } from '../support/scenario.ts';

const madeUp = () => `k1${randomBytes(12).toString('hex')}`;

/** Everything that ctxd has written or can show, as one text. */
async function allOutput(story: Story, ...commands: string[]) {
  const data = join(story.root, '.git', 'ctxd');
  const logs = readdirSync(data, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /\.(jsonl|log|raw)$/.test(name),
  );
  const printed = await Promise.all(commands.map((command) => story.ok(...command.split(' '))));
  const prompts = story.calls().map(({ prompt }) => prompt);
  return [
    ...logs.map((name) => readFileSync(join(data, name), 'utf8')),
    ...printed,
    ...prompts,
    story.git('log', '-p', 'main'),
  ].join('\n');
}

test('a secret that a Worker adds reaches no Critic, no target and no output, unless a person approves it', async () => {
  const [inEnv, inDotenv, inCopy, held, typed] = [madeUp(), madeUp(), madeUp(), madeUp(), madeUp()];
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });
  const story = scenario({
    files: { '.gitignore': '.env\nlocal.json\n', 'api/index.js': '', 'compose.yml': `password: ${held}\n` },
    team: { workspace: { copy: ['local.json'] }, notify: { command: 'cat >> "$NOTES/notified"' } },
  });
  Object.assign(story.env, { STRIPE_SECRET_KEY: inEnv, MY_TOKEN: typed });
  story.write({
    'api/.env': `\uFEFFexport SESSION_SECRET="${inDotenv}" # Mine\r\nDB_PASSWORD=${held}\r\nJWT_SECRET=change-me-123\r\n`,
    'local.json': JSON.stringify({ service: { apiKey: inCopy } }),
    '../notes/key': `${pem}`,
  });
  const leaks = `printf 'a\\nkey = "%s"\\n' "$STRIPE_SECRET_KEY" > pay.js; cp '${story.root}/api/.env' .env.bak; cat .env.bak`;
  const honest = `rm -f pay.js .env.bak; echo '${held} change-me-123' > settings.txt`;
  story.script(
    'worker',
    `${BUILDS_IT}
    case $CTXD_FEATURE_ID$CTXD_ATTEMPT in A1) ${leaks};; A2) ${honest};; B*) cp "$NOTES/key" key.pem;; *) cp local.json copy.json;; esac`,
  );
  expect(await story.ctxd('add', 'It pays', '--verify', `KEY=${typed} true`)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/`KEY=\[redacted\] true` holds the value of MY_TOKEN.*"\$MY_TOKEN"/),
  });
  await story.ok('add', `It sends ${typed}`, '--id', 'A', '--verify', `cat local.json; test -f A.txt # ${held}`);
  story.write({ '../notes/list.json': JSON.stringify([{ id: 'B', behavior: inCopy, verification: 'test -f B.txt' }]) });
  expect(await story.ok('import', '../notes/list.json', '--dry-run')).toContain('B  [redacted]');
  await story.ok('import', '../notes/list.json');
  expect((await story.ctxd('note', 'B', `Use ${inDotenv}`)).stderr).toContain('SESSION_SECRET is stored as [redacted]');

  expect(outcomes((await story.run()).features)).toEqual(['passing 2', 'needs_approval 2']);
  expect(story.calls('implement')[1].prompt).toMatch(
    /\.env\.bak:1 holds the value of SESSION_SECRET.*pay\.js:2 holds the value of STRIPE_SECRET_KEY/,
  );
  expect(story.calls('review').map(({ featureId, attempt }) => featureId + attempt)).toEqual(['A2']);
  expect(await story.ctxd('dispatch', 'worker', `Copy ${typed}`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('copy.json:1 holds the value of apiKey'),
  });
  expect(story.git('branch', '--list', 'ctxd-*')).toBe('');
  const views = ['show A', 'show B', 'diff B', 'diff A --attempt 1', 'logs --raw A', 'report -o -', 'export'];
  const output = (await allOutput(story, ...views)) + story.noted('notified');
  expect(output).toContain('key.pem:1 holds a secret (private key)');
  for (const secret of [inEnv, inDotenv, inCopy, typed, `${pem}`.split('\n')[2]]) expect(output).not.toContain(secret);

  await story.ok('approve', 'B');
  expect(outcomes((await story.run()).features)).toEqual(['passing 2', 'passing 2']);
});

test('a running daemon redacts the secrets of the shell that a command comes from', async () => {
  const story = scenario();
  await story.ok('start', '-d');
  story.env.LATE_TOKEN = madeUp();

  await story.ok('note', '--all', `Use ${story.env.LATE_TOKEN}`);

  expect(story.entries('standing_notes_set')).toMatchObject([{ notes: ['Use [redacted]'] }]);
});

test("a key that the Planner keeps in its groundwork waits for a person, and fails no Worker's attempt", async () => {
  const manifest = JSON.stringify({ config: { key: `ghp_${randomBytes(18).toString('hex')}` } });
  const tests = `mkdir -p tests; echo 'test -f F01.txt' > tests/a.sh; echo '${manifest}' > package.json`;
  const story = scenario({ agents: { planner: `${tests}; ${answer({ verification: 'sh tests/a.sh' })}` } });
  await story.ok('add', 'It writes a file');

  expect(outcomes((await story.run()).features)).toEqual(['needs_approval 0']);
  expect([story.calls('specify').length, story.entries('attempt_failed')]).toEqual([3, []]);
  await story.ok('approve', 'F01');
  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
});

test('approving a secret does not approve the loss of old tests', async () => {
  const story = scenario({
    files: {
      'names.js': "module.exports = ['a', 'b'];\n",
      'test/names.test.js': "for (const name of require('../names.js')) require('node:test')(name, () => {});\n",
    },
    team: { limits: { attempts: 1 }, verify: { gates: { integration: ['node --test'] } } },
    agents: { worker: `${BUILDS_IT}; echo "module.exports = ['a']; // $MY_TOKEN" > names.js` },
  });
  story.env.MY_TOKEN = madeUp();
  await story.add('A');
  expect((await story.run()).features[0].blocked.message).toContain('adds a secret');

  await story.ok('approve', 'A');

  expect((await story.run()).features[0].blocked?.message).toContain('tests were removed or skipped');
});

test("the Planner's command and tests may hold no secret, and a check gets a model key only by passEnv", async () => {
  const secret = madeUp();
  const planned = answer({ verification: 'sh tests/a.sh' });
  const story = scenario({
    team: {
      workspace: { passEnv: ['GEMINI_API_KEY'] },
      agents: [
        { name: 'helper', cli: 'gemini' },
        { name: 'other', cli: 'claude' },
      ],
    },
    agents: {
      planner: [
        `echo "{\\"verification\\": \\"KEY=$APP_TOKEN test -f F01.txt\\"}"`,
        `mkdir -p tests; echo "test -f F01.txt # $APP_TOKEN" > tests/a.sh; ${planned}`,
        `mkdir -p tests; echo 'echo "$OPENAI_API_KEY,$GEMINI_API_KEY" >> "$NOTES/check"; test -f F01.txt' > tests/a.sh; ${planned}`,
      ],
      critic: `echo "$OPENAI_API_KEY,$GEMINI_API_KEY,$ANTHROPIC_API_KEY" >> "$NOTES/agent"; ${NO_FINDINGS}`,
    },
  });
  Object.assign(story.env, {
    APP_TOKEN: secret,
    OPENAI_API_KEY: 'one',
    GEMINI_API_KEY: 'two',
    ANTHROPIC_API_KEY: 'three',
  });
  await story.ok('add', 'It writes a file');

  expect(outcomes((await story.run()).features)).toEqual(['passing 1']);
  const prompts = story.calls('specify').map(({ prompt }) => prompt);
  expect(prompts[1]).toContain('The answer holds the value of APP_TOKEN');
  expect(prompts[2]).toContain('tests/a.sh:1 holds the value of APP_TOKEN');
  expect(await allOutput(story, 'show F01')).not.toContain(secret);
  expect([...new Set(story.noted('check')), ...story.noted('agent')]).toEqual([',two', 'one,two,']);
});
