import { mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readIfPresent } from '../../src/files/read.ts';
import { bwrapArgs } from '../../src/process/sandbox.ts';
import { dropStandbys, RECENT_MS } from '../../src/process/standby.ts';
import { supervise } from '../../src/process/supervise.ts';
import { hasVariable, listPids, processRow } from '../../src/process/table.ts';
import { hasSandbox } from '../support/machine.ts';

const NO_PATHS = { writable: [], readOnly: [], maskedFolders: [], sealedFolders: [], ownReadOnly: [] };
const MARKER = `CTXD_JOB_standby${process.pid}`;

function marked() {
  const since = processRow(process.pid).startedAt;
  return listPids().filter((pid) => processRow(pid)?.startedAt >= since && hasVariable(pid, `${MARKER}=`));
}

function runIdOf(pid: number) {
  return new RegExp(`${MARKER}=([\\w-]+)`).exec(readFileSync(`/proc/${pid}/environ`, 'utf8'))[1];
}

/** The only place where that shell sleeps is `read`. */
function waitingShell() {
  const read = (pid: number, file: string) => readIfPresent(`/proc/${pid}/${file}`) ?? '';
  return marked().find(
    (pid) => read(pid, 'cmdline').startsWith('/bin/sh\0-c\0test') && /\) S /.test(read(pid, 'stat')),
  );
}

describe.skipIf(process.platform !== 'linux').for(['without', 'inside'])('%s the sandbox', (where) => {
  const here = test.skipIf(where === 'inside' && !hasSandbox);

  /** A folder in which two programs have just run. Its expiry waits for the test's end, however slow the machine is. */
  async function busyFolder() {
    const base = realpathSync(mkdtempSync(join(tmpdir(), 'ctxd-standby-')));
    const [cwd, hidden] = [join(base, 'clone'), join(base, 'hidden')];
    mkdirSync(cwd);
    writeFileSync(hidden, 'the answer');
    const { setTimeout } = globalThis;
    let expire = () => {};
    const timers = vi.spyOn(globalThis, 'setTimeout').mockImplementation((action, ms, ...rest) => {
      if (ms !== RECENT_MS) return setTimeout(action, ms, ...rest);
      expire = action;
      return setTimeout(() => {});
    });
    onTestFinished(async () => {
      timers.mockRestore();
      expire();
      await expect.poll(marked).toEqual([]);
      rmSync(base, { recursive: true });
    });
    async function run(script: string, { words = [], env = {}, ...options } = {}) {
      let output = '';
      const result = await supervise(['sh', '-c', `printf %s "$${MARKER} "; ${script}`, 'sh', ...words], {
        cwd,
        env: { PATH: process.env.PATH, KEY: 'first', CTXD_FEATURE_ID: 'F1', ...env },
        marker: MARKER,
        sandbox: where === 'inside' ? bwrapArgs({ ...NO_PATHS, home: '/', maskedFiles: [hidden], own: cwd }) : [],
        onOutput(chunk) {
          output += chunk;
        },
        ...options,
      });
      const [, runId, said] = /^(\S*) ?(.*)$/s.exec(output);
      return { ...result, said, wasStandby: runId === standbyId };
    }
    let standbyId = null;
    await run('true');
    await run('true');
    await expect.poll(waitingShell, { interval: 5 }).toBeDefined();
    // Two turns of the event loop, in which this process reads what the shell has said.
    await nextTurn().then(nextTurn);
    const shell = waitingShell();
    standbyId = runIdOf(shell);
    return { cwd, hidden, shell, run };
  }

  here('the next program takes the standby, with its words, input, feature and exit code unchanged', async () => {
    const { run, cwd } = await busyFolder();
    const words = ["it's", '$(exit 9) `x` \\', 'two\nlines\n', "'\n'", '', '한글 "$1"'];
    const env = { CTXD_FEATURE_ID: "F'2\n", CTXD_ATTEMPT: '3' };
    const script = 'printf "[%s]" "$@" "$CTXD_FEATURE_ID" "$CTXD_ATTEMPT" "$PWD"; cat; setsid sleep 600 & exit 7';
    expect(await run(script, { words, env, input: 'first\nsecond' })).toMatchObject({
      wasStandby: true,
      exitCode: 7,
      said: `${[...words, "F'2\n", '3', cwd].map((word) => `[${word}]`).join('')}first\nsecond`,
    });
  });

  here('a program with another environment does not', async () => {
    const { run } = await busyFolder();
    expect(await run('echo "$KEY"', { env: { KEY: undefined } })).toMatchObject({ wasStandby: false, said: '\n' });
  });

  here('nor does one whose folder was replaced', async () => {
    const { run, cwd } = await busyFolder();
    renameSync(cwd, `${cwd}-old`);
    mkdirSync(join(cwd, 'new'), { recursive: true });
    expect(await run('ls')).toMatchObject({ wasStandby: false, said: 'new\n' });
  });

  here('a standby that was killed is not taken', async () => {
    const { run, shell } = await busyFolder();
    const leader = /\) \S+ \d+ (\d+)/.exec(readFileSync(`/proc/${shell}/stat`, 'utf8'))[1];
    process.kill(shell, 'SIGKILL');
    await expect.poll(listPids).not.toContain(Number(leader));
    expect(await run('echo ran')).toMatchObject({ wasStandby: false, exitCode: 0, said: 'ran\n' });
  });

  here('a program that is stopped leaves no standby', async () => {
    const { run } = await busyFolder();
    const abort = new AbortController();
    const running = run('sleep 600', { signal: abort.signal, onOutput: () => abort.abort() });
    expect((await running).ending).toBe('cancelled');
    expect(marked()).toEqual([]);
  });

  here('nor does a daemon that closes down', async () => {
    await busyFolder();
    await dropStandbys();
    expect(marked()).toEqual([]);
  });

  if (where === 'inside') {
    here('a hidden file that an editor has replaced since stays hidden', async () => {
      const { run, hidden } = await busyFolder();
      writeFileSync(`${hidden}~`, 'the new answer');
      renameSync(`${hidden}~`, hidden);
      expect((await run('cat "$1"', { words: [hidden] })).said).not.toContain('answer');
    });
  }
});
