import { spawn } from 'node:child_process';
import { tmpdir } from 'node:os';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { afterAwake } from '../../src/process/awake-timer.ts';
import { bwrapArgs } from '../../src/process/bubblewrap.ts';
import { supervise } from '../../src/process/supervise.ts';
import { hasVariable, listPids, processRow } from '../../src/process/tree.ts';
import { hasSandbox } from '../support/machine.ts';

const NO_PATHS = { writable: [], readOnly: [], maskedFolders: [], sealedFolders: [], maskedFiles: [], ownReadOnly: [] };
const TAG = `TAGGED_${process.pid}`;
const STUBBORN = `sh -c 'trap "" TERM; echo ready; exec sleep 600'`;

function survivors() {
  const since = processRow(process.pid).startedAt;
  return listPids().filter((pid) => processRow(pid)?.startedAt >= since && hasVariable(pid, `${TAG}=`));
}

describe.skipIf(process.platform !== 'linux').for(['without', 'inside'])('%s the sandbox', (where) => {
  const here = test.skipIf(where === 'inside' && !hasSandbox);

  /** With `cancel`, the run is cancelled once it has printed "ready". */
  async function run(script: string, { cancel = false, ...limits } = {}) {
    const abort = new AbortController();
    let output = '';
    const result = await supervise(['sh', '-c', script], {
      cwd: tmpdir(),
      env: { PATH: process.env.PATH, [TAG]: '1' },
      marker: 'CTXD_JOB_test',
      sandbox: where === 'inside' ? bwrapArgs({ ...NO_PATHS, own: tmpdir() }) : [],
      signal: abort.signal,
      ...limits,
      onOutput(chunk) {
        output += chunk;
        if (cancel && output.includes('ready')) abort.abort();
      },
    });
    await expect.poll(survivors).toEqual([]);
    return { ...result, output };
  }

  here('children that hold stdout open do not hold up the run, and are ended', async () => {
    const result = await run('sleep 600 & setsid sleep 600 & echo answer');
    expect(result).toMatchObject({ ending: 'exited', exitCode: 0, output: 'answer\n' });
  });

  here('a timeout ends a grandchild that ignores SIGTERM in a session of its own', async () => {
    expect((await run(`setsid ${STUBBORN} & wait`, { timeoutSeconds: 0.5 })).ending).toBe('timeout');
  });

  here('a stop ends a grandchild that has also dropped the marker', async () => {
    const result = await run(`env -u CTXD_JOB_test setsid ${STUBBORN} & wait`, { cancel: true });
    expect(result.ending).toBe('cancelled');
  });

  here('a stopped program gets to say its last words', async () => {
    const result = await run(`trap 'sleep 0.2; echo bye; exit' TERM; echo ready; sleep 600 & wait`, { cancel: true });
    expect(result.output).toBe('ready\nbye\n');
  });

  here('a process of the same name that something else starts meanwhile is not touched', async () => {
    const running = run('sleep 600', { idleSeconds: 0.3 });
    const bystander = spawn('sleep', ['600']);
    onTestFinished(() => void bystander.kill());
    expect((await running).ending).toBe('idle');
    expect(processRow(bystander.pid)).not.toBeNull();
  });
});

test('a time limit counts only the time that the process was awake', () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => {
    vi.useRealTimers();
    clock.mockRestore();
  });
  const tickAfter = (ms: number) => {
    now += ms;
    vi.advanceTimersByTime(1000);
  };
  const action = vi.fn();
  afterAwake(10, action);

  tickAfter(8 * 3600_000);
  for (let second = 0; second < 7; second++) tickAfter(1000);
  expect(action).not.toHaveBeenCalled();
  for (let second = 0; second < 5; second++) tickAfter(1000);
  expect(action).toHaveBeenCalledOnce();
});

test.each([
  ['a folder that is gone', ['true'], '/no/such/folder'],
  ['a word that no program can be given', ['true', '\0'], '/'],
])('%s is an error that names the program', async (_what, argv, cwd) => {
  const options = { cwd, env: {}, marker: 'CTXD_TEST', sandbox: [], onOutput() {} };
  await expect(supervise(argv, options)).rejects.toThrow('Cannot start true: ');
});
