import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Event } from '../../src/core/schema/events.ts';
import { findProject } from '../../src/files/project.ts';
import { Journal } from '../../src/journal/journal.ts';
import { tryLock } from '../../src/journal/lock.ts';
import { listPids, processRow } from '../../src/process/tree.ts';
import { CTXD, type Scratch } from '../../tests/support/scratch.ts';
import { compare, nodeStart, type Row, timeOf } from './measure.ts';
import { benchProject, drafts, INSTANT_AGENT, queue } from './project.ts';

const IDLE_SECONDS = 60;
const TICKS_A_SECOND = 100;

export async function benchStatus(): Promise<Row[]> {
  const project = benchProject();
  const against = () =>
    compare(
      21,
      () => timeOf(project, [process.execPath, CTXD, 'status']),
      () => nodeStart(project),
    );
  try {
    await queue(project, drafts(10));
    const small = await against();
    await queue(project, drafts(1990, 'G'));
    await appendEvents(project, 98_000);
    const large = await against();
    await project.ok('pause');
    const served = await withDaemon(project, against);
    return [
      { name: '`ctxd status`, against `node -e 0`', bar: 3, ...small },
      { name: '  with 2,000 features and 100,000 events', bar: 4, ...large },
      { name: '  the same, asking a running daemon', bar: 4, ...served },
    ];
  } finally {
    project.remove();
  }
}

export async function benchDaemon(): Promise<Row[]> {
  const [redis, embedded] = [await rowsFor('redis'), await rowsFor('embedded')];
  // The embedded queue's figure follows each row, and has no bar.
  return redis.flatMap((row, index) => [row, { ...embedded[index], name: '  on the embedded queue', bar: undefined }]);
}

async function rowsFor(backend: string): Promise<Row[]> {
  return [
    { name: "From `add` to the agent's start, against `node -e 0`", bar: 5, ...(await latency(backend)) },
    { name: 'Idle daemon and its queue, share of a core', bar: 1, ratio: await idleShare(backend), unit: '%' },
    {
      name: "Daemon's peak memory while an agent prints 200 MB",
      bar: 160,
      ratio: await peakMemory(backend),
      unit: ' MB',
    },
  ];
}

async function latency(backend: string): Promise<Pick<Row, 'ratio' | 'detail'>> {
  const project = benchProject({ backend, agent: `: > "$STARTED"; ${INSTANT_AGENT}` });
  project.env.STARTED = join(project.base, 'started');
  let count = 0;
  const addOne = async (): Promise<number> => {
    const id = `F${++count}`;
    const start = Date.now();
    await project.ok('add', 'It exists', '--id', id, '--verify', `test -f ${id}.txt`);
    // The start of a `ctxd wait` at this point would compete with the daemon.
    await sleep(500);
    await project.ok('wait', id);
    return statSync(project.env.STARTED).mtimeMs - start;
  };
  return withDaemon(project, () => compare(11, addOne, () => nodeStart(project))).finally(() => project.remove());
}

async function idleShare(backend: string): Promise<number> {
  const project = benchProject({ backend });
  return withDaemon(project, async (pid) => {
    // The minute after that includes the one full collection that V8 makes once a process has gone quiet.
    await sleep(1000);
    const family = listPids().filter((each) => each === pid || processRow(each)?.parent === pid);
    const ticks = (): number => family.reduce((sum, each) => sum + cpuTicks(each), 0);
    const before = ticks();
    await sleep(IDLE_SECONDS * 1000);
    return ((ticks() - before) / TICKS_A_SECOND / IDLE_SECONDS) * 100;
  }).finally(() => project.remove());
}

async function peakMemory(backend: string): Promise<number> {
  const flood = 'yes "a line of the kind that an agent in a loop prints for ever" | head -c 200000000';
  const project = benchProject({ backend, agent: `${flood}; ${INSTANT_AGENT}` });
  return withDaemon(project, async (pid) => {
    await project.ok('add', 'It exists', '--verify', 'test -f F01.txt');
    await project.ok('wait');
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
  }).finally(() => project.remove());
}

async function withDaemon<Value>(project: Scratch, measure: (pid: number) => Promise<Value>): Promise<Value> {
  await project.ok('start', '-d');
  return measure((await project.json('status')).daemon.pid).finally(() => project.ok('stop', '--force'));
}

/** Writes jobs that started and were interrupted, with the journal's own code. */
async function appendEvents(scratch: Scratch, count: number): Promise<void> {
  const project = findProject(scratch.root);
  const lock = tryLock(project);
  if (!lock) throw new Error('The journal is locked');
  const journal = await Journal.open(project, lock);
  const events = Array.from({ length: count / 2 }, (_, index): Event[] => {
    const step = {
      jobId: `job-${index}`,
      task: 'prove',
      featureId: `G${(index % 1990) + 1}`,
      errandId: null,
      agent: null,
      attempt: null,
    } as const;
    return [
      { type: 'job_started', ...step },
      { type: 'job_abandoned', ...step, runs: [] },
    ];
  });
  journal.append(events.flat());
  journal.close();
}

/** Adds the user and the system time, which are fields 14 and 15 of proc_pid_stat(5). */
function cpuTicks(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return Number(fields[11]) + Number(fields[12]);
}
