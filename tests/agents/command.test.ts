import { describe, expect, test } from 'vitest';
import { repo } from '../support/repo.ts';
import { run, shell } from './request.ts';

const printing = (...lines: unknown[]) => ({
  command: ['printf', '%s\\n', ...lines.map((line) => (typeof line === 'string' ? line : JSON.stringify(line)))],
});

describe('starting a command agent', () => {
  test('it gets the job in its environment, and no outer session', async () => {
    const scratch = repo();
    const env = { ...scratch.env, CLAUDECODE: '1', CODEX_THREAD_ID: 't', CLAUDE_CODE_OAUTH_TOKEN: 'login' };
    const agent = { ...shell('env > env.txt'), model: 'small', env: { OWN: 'value' } };
    await run(scratch, agent, { spawnOptions: { env } });
    expect(scratch.read('env.txt').split('\n')).toEqual(
      expect.arrayContaining([
        'CTXD_ROLE=worker',
        'CTXD_TASK=implement',
        'CTXD_AGENT=worker',
        'CTXD_MODEL=small',
        'CTXD_FEATURE_ID=F01',
        'CTXD_ATTEMPT=2',
        'OWN=value',
        'CLAUDE_CODE_OAUTH_TOKEN=login',
      ]),
    );
    expect(scratch.read('env.txt')).not.toMatch(/CLAUDECODE|CODEX_THREAD_ID/);
  });

  test('a relative program is found in the workspace, and args follow the command', async () => {
    const scratch = repo({ 'my agent': '#!/bin/sh\necho "$@"\n' });
    const result = await run(scratch, { command: ['./my agent', 'one'], args: ['$two'] });
    expect(result).toMatchObject({ ending: 'finished', text: 'one $two', answer: null, filesRead: null });
    expect(result.usage).toEqual({ inputTokens: null, outputTokens: null, costUsd: null });
  });

  test('a missing program is trouble that waiting will not cure', async () => {
    const { ending, trouble } = await run(repo(), { command: ['./gone'] });
    expect(ending).toBe('failed');
    expect(trouble).toEqual({ kind: 'unavailable', message: expect.stringContaining('./gone'), retryAt: null });
  });
});

describe('its answer', () => {
  test('is the last line, with usage and files read', async () => {
    const scratch = repo();
    const filesRead = ['a.txt', './a.txt', `${scratch.root}/src/b.ts`, '/etc/hosts', '../c'];
    const answer = { status: 'done', usage: { inputTokens: 7, costUsd: 'free' }, filesRead };
    expect(await run(scratch, printing('Working.\r', answer, ''))).toMatchObject({
      answer,
      text: 'Working.',
      usage: { inputTokens: 7, outputTokens: null, costUsd: null },
      filesRead: ['a.txt', 'src/b.ts'],
    });
  });

  test.each([[{ findings: [] }, 'Sorry.'], ['{"findings": ['], ['[]']])('is missing in %j %j', async (...lines) => {
    expect(await run(repo(), printing(...lines))).toMatchObject({ ending: 'finished', answer: null });
  });

  test.each([
    [{ kind: 'rate_limit', retryAt: '2030-01-01T09:00:00+09:00' }, '2030-01-01T00:00:00.000Z'],
    [{ kind: 'rate_limit', retryAt: 'soon' }, null],
    [{ kind: 'auth' }, null],
  ])('reports the trouble %j', async (error, retryAt) => {
    const result = await run(repo(), printing({ error, usage: { costUsd: 0.5 } }));
    expect(result).toMatchObject({ ending: 'failed', trouble: { kind: error.kind, retryAt }, usage: { costUsd: 0.5 } });
  });

  test('to `measure` is all of stdout, less a usage line', async () => {
    const long = '실손 보험 '.repeat(5000);
    const measured = await run(repo(), printing(long, { usage: { outputTokens: 3 } }), { task: 'measure' });
    expect(measured).toMatchObject({ text: `${long}\n`, usage: { outputTokens: 3 } });
    expect((await run(repo(), printing({ title: 'x' }), { task: 'measure' })).text).toBe('{"title":"x"}\n');
  });

  test('to `measure` is refused, not cut, past the limit', async () => {
    const result = await run(repo(), shell('yes | head -c 5000000'), { task: 'measure' });
    expect(result).toMatchObject({ ending: 'failed', error: expect.stringContaining('can be measured') });
  });

  test.each([
    ['200 MB of lines', 'yes | head -c 200000000'],
    ['one line of 100 MB', 'head -c 100000000 /dev/zero'],
  ])('is read after %s, which gives few events', async (_, flood) => {
    const result = await run(repo(), shell(`${flood}; printf '\\n{"status":"done"}\\n'`));
    expect(result.answer).toEqual({ status: 'done' });
    expect(result.text.length).toBeLessThan(5000);
    expect(JSON.stringify(result.events).length).toBeLessThan(200_000);
  });
});

describe('its ending', () => {
  test('words about a rate limit are no trouble', async () => {
    const result = await run(repo(), shell('echo "429 rate limit"; echo "401 Unauthorized" >&2; exit 1'));
    expect(result).toMatchObject({ ending: 'failed', trouble: null, error: expect.stringContaining('code 1') });
  });

  test('failing in silence is a plain failure that quotes stderr', async () => {
    const result = await run(repo(), shell('echo "unknown flag" >&2; exit 2'));
    expect(result).toMatchObject({ ending: 'failed', trouble: null, error: expect.stringContaining('unknown flag') });
  });

  test.each([
    ['timeout', { timeoutSeconds: 0.2 }],
    ['idle', { idleSeconds: 0.2 }],
  ])('%s', async (ending, limit) => {
    expect(await run(repo(), shell('sleep 100'), limit)).toMatchObject({ ending, trouble: null });
  });

  test('cancelled', async () => {
    const stop = new AbortController();
    const request = { spawnOptions: { signal: stop.signal }, onEvent: () => stop.abort() };
    const result = await run(repo(), shell('echo Started; sleep 100'), request);
    expect(result).toMatchObject({ ending: 'cancelled', text: 'Started' });
  });
});
