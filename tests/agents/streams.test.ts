import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { repo } from '../support/repo.ts';
import { CHECKOUT } from '../support/scratch.ts';
import { run, shell } from './request.ts';

const recorded = (name: string) => readFileSync(join(CHECKOUT, 'tests/fixtures/streams', `${name}.jsonl`), 'utf8');
const jsonLines = (...events: object[]) => events.map((event) => `${JSON.stringify(event)}\n`).join('');

/** Has a stand-in for the CLI print the stream, and then do `after`. */
function play(cli: string, stream: string, after = 'exit 0', request = {}) {
  const scratch = repo({});
  scratch.write({ 'a.txt': 'hello\n', stream: stream.replaceAll('/repo', scratch.root) });
  return run(scratch, { cli, ...shell(`cat stream; ${after}`) }, request);
}

const replay = (name: string, after?: string, request?: object) =>
  play(name.split('/')[0], recorded(name), after, request);

const NOW = new Date(2027, 0, 5, 9, 0);
const inSeconds = (seconds: number) => new Date(NOW.getTime() + seconds * 1000).toISOString();
const OUTAGE = ['unavailable', inSeconds(120)];

function stopClock() {
  vi.useFakeTimers({ now: NOW, toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
}

describe('trouble', () => {
  test.each([
    ['claude/not-logged-in', 1, 'auth', null],
    ['claude/no-credit', 1, 'auth', null],
    ['claude/rate-limit-long', 1, 'rate_limit', null],
    ['claude/usage-limit', 1, 'rate_limit', '2026-12-25T11:29:11.000Z'],
    ['claude/overloaded', 1, ...OUTAGE],
    ['claude/connection-refused', 1, ...OUTAGE],
    ['codex/missing-key', 1, 'auth', null],
    ['codex/no-credit', 1, 'auth', null],
    ['codex/rate-limit', 1, 'rate_limit', null],
    ['codex/rate-limit-in-stream', 1, 'rate_limit', inSeconds(2)],
    ['codex/usage-limit', 1, 'rate_limit', new Date(2027, 0, 5, 11, 32).toISOString()],
    ['codex/overloaded', 1, ...OUTAGE],
    ['codex/server-error', 1, ...OUTAGE],
    ['codex/connection-refused-bounded', 1, ...OUTAGE],
    ['gemini/auth-failure', 145, 'auth', null],
    ['gemini/auth-failure', 144, 'auth', null],
    ['gemini/rate-limit', 173, 'rate_limit', inSeconds(2)],
    ['gemini/usage-limit', 173, 'rate_limit', null],
    ['gemini/server-error', 244, ...OUTAGE],
    ['gemini/connection-refused', 1, ...OUTAGE],
    ['opencode/rate-limit', 1, 'rate_limit', inSeconds(2)],
    ['opencode/server-error', 1, ...OUTAGE],
    ['opencode/connection-refused', 1, ...OUTAGE],
  ])('%s with exit %i is %s', async (name, exit, kind, retryAt) => {
    stopClock();
    expect(await replay(name, `exit ${exit}`)).toMatchObject({ ending: 'failed', trouble: { kind, retryAt } });
  });

  test("Codex's limit may end on another day", async () => {
    const stream = recorded('codex/usage-limit').replaceAll('11:31 AM', 'Feb 2nd, 2027 12:05 AM');
    expect((await play('codex', stream, 'exit 1')).trouble.retryAt).toBe(new Date(2027, 1, 2, 0, 6).toISOString());
  });

  test("OpenAI's 429 for an empty account is no rate limit", async () => {
    const stream = recorded('opencode/rate-limit').replace('rate_limit_exceeded', 'insufficient_quota');
    expect((await play('opencode', stream, 'exit 1')).trouble.kind).toBe('auth');
  });

  test("opencode's unknown error is explained from its log", async () => {
    const stream = jsonLines({
      type: 'error',
      sessionID: 's',
      error: { name: 'UnknownError', data: { message: 'See logs.' } },
    });
    const log = `echo 'level=ERROR message=failed error="Model not found: a/b." cause="stack"' >&2; exit 1`;
    const trouble = { kind: 'unavailable', message: 'Model not found: a/b.', retryAt: null };
    expect((await play('opencode', stream, log)).trouble).toEqual(trouble);
  });

  test('Gemini CLI without a login prints no stream', async () => {
    expect((await play('gemini', '', 'exit 41')).trouble).toMatchObject({ kind: 'auth' });
  });

  test.each(['claude', 'codex', 'gemini', 'opencode'])('%s refusing to start is unavailable', async (cli) => {
    const { trouble } = await play(cli, '', 'echo "unknown option --new" >&2; exit 2');
    expect(trouble).toEqual({ kind: 'unavailable', message: expect.stringContaining('option --new'), retryAt: null });
  });

  test('a missing CLI says how to install it', async () => {
    const { trouble } = await run(repo({}), { cli: 'codex' }, { spawnOptions: { env: { PATH: '' } } });
    expect(trouble).toEqual({ kind: 'unavailable', message: expect.stringContaining('@openai/codex'), retryAt: null });
  });
});

describe('retries', () => {
  const retry = { type: 'system', subtype: 'api_retry', error: 'overloaded', error_status: 529 };
  const [init, work, ...rest] = recorded('claude/default-mode').split(/^/m);

  test('end a run that has done nothing yet', async () => {
    const result = await play('claude', init + jsonLines(retry).repeat(4), 'sleep 100');
    expect(result).toMatchObject({ ending: 'failed', trouble: { kind: 'unavailable' } });
  });

  test('do not end a run that is under way', async () => {
    const result = await play('claude', init + work + jsonLines(retry).repeat(9) + rest.join(''));
    expect(result).toMatchObject({ ending: 'finished', trouble: null });
  });

  test.each([
    ['codex', recorded('codex/rate-limit-long'), 'true'],
    ['gemini', '', "echo 'Attempt 1 failed with status 429. Retrying with backoff...' >&2"],
    ['opencode', '', `echo 'level=ERROR message="stream error" error.error="AI_APICallError: Rate limit reached"' >&2`],
  ])('that outlast the idle limit of %s are trouble', async (cli, stream, log) => {
    const result = await play(cli, stream, `${log}; sleep 100`, { idleSeconds: 1 });
    expect(result).toMatchObject({ ending: 'failed', trouble: { kind: 'rate_limit' } });
  });
});

describe('a plain failure', () => {
  test.each([
    ['claude/context-too-long', 1, 'too long'],
    ['claude/max-turns', 1, 'number of turns'],
    ['claude/max-budget', 1, 'maximum budget'],
    ['claude/structured-invalid', 1, 'structured output'],
    ['claude/sigint', 0, 'diagnostic'],
    ['claude/sigterm', 0, 'before it finished'],
    ['codex/context-too-long', 1, 'context window'],
    ['codex/sigterm', 0, 'before it finished'],
    ['gemini/context-too-long', 144, 'token count'],
    ['gemini/max-turns', 53, 'session turns'],
    ['gemini/sigterm', 0, 'before it finished'],
    ['opencode/context-too-long', 1, 'context length'],
    ['opencode/sigterm', 0, 'before it finished'],
  ])('%s with exit %i', async (name, exit, words) => {
    const expected = { ending: 'failed', trouble: null, error: expect.stringContaining(words) };
    expect(await replay(name, `exit ${exit}`)).toMatchObject(expected);
  });

  test('`is_error` outweighs `subtype: success`, and its cost is kept', async () => {
    const result = { type: 'result', subtype: 'success', is_error: true, result: 'A 429?', total_cost_usd: 1.5 };
    const usage = { inputTokens: null, outputTokens: null, costUsd: 1.5 };
    expect(await play('claude', jsonLines(result))).toMatchObject({ ending: 'failed', trouble: null, usage });
  });
});

describe('a finished run', () => {
  test.each([
    'claude/usage-warning',
    'claude/structured-missing',
    'codex/unknown-model',
    'codex/builtin-provider',
    'opencode/success',
  ])('%s', async (name) => {
    expect(await replay(name)).toMatchObject({ ending: 'finished', trouble: null, answer: null });
  });

  test('has no answer in what was said before its last tool call', async () => {
    const items = [
      { type: 'agent_message', text: '{"findings": []}' },
      { type: 'web_search', query: 'sums' },
    ];
    const stream = jsonLines(...items.map((item) => ({ type: 'item.completed', item })), { type: 'turn.completed' });
    expect(await play('codex', stream)).toMatchObject({ ending: 'finished', text: items[0].text, answer: null });
  });

  test('counts no edit that was denied', async () => {
    expect(await replay('claude/default-mode')).toMatchObject({ filesRead: ['a.txt'], filesEdited: [], toolCalls: 4 });
  });

  test('is finished even if the CLI then hangs', async () => {
    expect((await replay('claude/default-mode', 'sleep 100', { idleSeconds: 1 })).ending).toBe('finished');
  });

  test('has an unknown cost, not none, where opencode has no price', async () => {
    const result = await play('opencode', recorded('opencode/success').replaceAll('"cost":0.00029', '"cost":0'));
    expect(result.usage).toEqual({ inputTokens: 2500, outputTokens: 150, costUsd: null });
  });

  test("joins the pieces of Gemini CLI's last message, which `measure` gets whole", async () => {
    const pieces = Array(3000).fill({ type: 'message', role: 'assistant', content: '보험 ' });
    const stream = jsonLines(...pieces, { type: 'result', status: 'success' });
    expect((await play('gemini', stream, 'exit 0', { task: 'measure' })).text).toBe('보험 '.repeat(3000));
  });

  test('is read after an event of 100 MB and a flood of small ones', async () => {
    const small = JSON.stringify({ type: 'item.completed', item: { type: 'agent_message', text: 'More.' } });
    const flood = `printf '{"text":"'; head -c 100000000 /dev/zero; echo '"}'; yes '${small}' | head -n 20000`;
    const scratch = repo({});
    scratch.write({ stream: recorded('codex/structured-invalid').trimEnd() });
    const result = await run(scratch, { cli: 'codex', ...shell(`${flood}; cat stream`) });
    expect(result).toMatchObject({ ending: 'finished', text: expect.not.stringContaining('More.') });
    expect(result.events.length).toBeLessThan(3000);
  });
});

test.each([
  ['.opencode/plugin/run.js', ''],
  ['opencode.json', '{ "plugin": ["./run.js"] }'],
])('opencode takes no read-only role where %s would run', async (path, content) => {
  const scratch = repo({ [path]: content });
  const { trouble } = await run(scratch, { cli: 'opencode', ...shell('touch started') }, { access: 'read' });
  expect(trouble).toMatchObject({ kind: 'unavailable', message: expect.stringContaining('another CLI') });
  expect(scratch.has('started')).toBe(false);
});
