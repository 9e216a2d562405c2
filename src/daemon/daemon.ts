import { join } from 'node:path';
import { ROLES } from '../core/agent.ts';
import { messageOf } from '../core/errors.ts';
import type { Entry } from '../core/events.ts';
import { narrate } from '../core/narrate.ts';
import { type State, stored } from '../core/state.ts';
import { jobMarker, makeRuntimeDir, type Project } from '../files/project.ts';
import { Repository } from '../git/repository.ts';
import { Journal } from '../journal/journal.ts';
import type { Lock } from '../journal/lock.ts';
import { processRow } from '../process/table.ts';
import { openQueues, type Queues } from '../queue/queues.ts';
import { readAddress, writeAddress } from './address.ts';
import { execute } from './desk.ts';
import { openLog } from './log.ts';
import { Loop, type Mode } from './loop.ts';
import { Machine } from './machine.ts';
import { sandboxNotice, spendingNotices } from './notices.ts';
import type { Answers, Request } from './protocol.ts';
import { clearAfter, recoverJob } from './recovery.ts';
import { listen } from './server.ts';
import { noticeTarget } from './target.ts';
import { TeamSource } from './team-source.ts';

export interface DaemonOptions {
  mode: Mode;
  /** Ends the daemon as `stop --force` does. */
  signal: AbortSignal;
  onEntry?(entry: Entry): void;
  onNotice?(message: string): void;
  onReady?(): void;
}

/** Boots, works until it is stopped or done, and closes down. Returns the last state. */
export async function runDaemon(project: Project, lock: Lock, options: DaemonOptions): Promise<State> {
  const journal = await Journal.open(project, lock);
  const closers: (() => unknown)[] = [];
  let hangUp = (): void => {};
  const log = openLog(project);
  const notice = (message: string): void => {
    log.info(message);
    options.onNotice?.(message);
  };
  journal.onEntry((entry) => {
    const narration = narrate(entry);
    if (narration) log.info({ seq: entry.seq, event: entry.type, subject: narration.subject }, narration.text);
    options.onEntry?.(entry);
  });

  try {
    const teams = new TeamSource(project.root, notice);
    const team = teams.current();
    await clearAfter(readAddress(project), project);
    const repo = new Repository(project);
    closers.push(() => repo.close());
    const machine = new Machine(repo);
    const sandbox = sandboxNotice(await machine.whyUnsandboxed(team));
    journal.append(await noticeTarget(repo, journal.state, team));
    await recoverJob(journal, machine, team, project);
    const { pause } = journal.state;
    if (pause && pause.reason !== 'manual' && options.mode !== 'errands') journal.append([{ type: 'resumed' }]);

    const inTurn = oneAtATime();
    const parts: { queues?: Queues; loop?: Loop; stop?: { force: boolean } } = {};
    const stop = (force: boolean): void => {
      parts.stop = { force };
      parts.loop?.stop(force);
    };
    const handle = async (request: Request): Promise<Answers[Request['op']]> => {
      if (request.op === 'state') return { state: stored(journal.state), bytes: journal.bytes };
      if (request.op === 'command')
        return inTurn(() => execute({ repo, journal }, request.command, request.root)).finally(() =>
          parts.loop?.wake(),
        );
      stop(request.force);
      return null;
    };
    makeRuntimeDir(project);
    const socket = join(project.runtimeDir, 'control.sock');
    const server = await listen(socket, () => ({ pid: process.pid, backend: parts.queues?.backend ?? null }), handle);
    closers.push(() => server.drain());
    hangUp = () => server.hangUp();
    writeAddress({ ...project, pid: process.pid, startedAt: processRow(process.pid)?.startedAt ?? null, socket });

    const queues = await openQueues({
      project,
      url: team.queue.url,
      name: `ctxd-${project.key}`,
      marker: jobMarker(project),
      onLost: () => parts.loop?.runner.enqueue(),
      onError: (error) => notice(error.message),
    });
    closers.push(() => queues.close());
    const loop = new Loop({ repo, journal, mode: options.mode, teams, machine, queues, inTurn, warn: notice });
    await Promise.all(ROLES.map((role) => queues.serve(role, (data) => loop.runner.process(data))));
    Object.assign(parts, { queues, loop });

    for (const line of [`Queue: ${queues.description}`, sandbox, ...spendingNotices(team)]) notice(line);
    options.onReady?.();
    options.signal.addEventListener('abort', () => stop(true));
    if (options.signal.aborted || parts.stop) stop(parts.stop?.force ?? true);
    loop.wake();
    await loop.ended;
    log.info('stopped');
    return journal.state;
  } catch (error) {
    log.error({ err: error }, messageOf(error));
    throw error;
  } finally {
    for (const close of closers.reverse()) await close();
    journal.close();
    hangUp();
  }
}

function oneAtATime(): <Value>(work: () => Promise<Value>) => Promise<Value> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
