import { randomUUID } from 'node:crypto';
import { messageOf, withoutResume } from '../core/errors.ts';
import { dayBudgetPause } from '../core/machine/schedule.ts';
import { hiddenPaths, type State, stored } from '../core/machine/state.ts';
import type { Entry } from '../core/schema/events.ts';
import type { ExperimentJob } from '../core/schema/experiment.ts';
import type { ExperimentReport } from '../core/schema/remote.ts';
import { narrate } from '../core/view/narrate.ts';
import { makeRuntimeDir, type Project } from '../files/project.ts';
import { Repository } from '../git/repository.ts';
import { listOffer } from '../import/offer.ts';
import { Dispatcher } from '../jobs/dispatch.ts';
import { JobExecutor } from '../jobs/execute.ts';
import { Journal } from '../journal/journal.ts';
import type { Lock } from '../journal/lock.ts';
import { loadRedactor } from '../secrets/known.ts';
import { databaseNotices } from '../workspace/notices.ts';
import { handleRequest } from './commands/handle.ts';
import { createMutex, type DaemonDeps, type Mode, takesFeatures } from './deps.ts';
import { openLog } from './log.ts';
import { Loop } from './loop.ts';
import { Maintenance } from './maintenance/maintenance.ts';
import { describeDailyLimit, sandboxNotice, spendingNotices } from './notices.ts';
import { recoverJob, takeOver } from './recovery.ts';
import type { Answers, Request } from './rpc/protocol.ts';
import { type ControlServer, listen } from './rpc/server.ts';
import { noticeTarget } from './target.ts';
import { TeamSource } from './team-source.ts';

export interface DaemonOptions {
  mode: Mode;
  /** Aborting it ends the daemon as `stop --force` does. */
  signal: AbortSignal;
  onEntry?(entry: Entry): void;
  onNotice?(message: string): void;
  onReady?(): void;
}

/** The parts that take jobs come up last, since the embedded queue can take seconds. */
interface Engine {
  deps: DaemonDeps;
  dispatcher: Dispatcher;
  loop: Loop;
}

/** Boots, works until it is stopped or done, and closes down. Returns the last state. */
export async function runDaemon(project: Project, lock: Lock, options: DaemonOptions): Promise<State> {
  return new Daemon(project, await Journal.open(project, lock), options).run();
}

class Daemon {
  private readonly log: ReturnType<typeof openLog>;
  private readonly repo: Repository;
  private readonly mutex = createMutex();
  private readonly closing = new AbortController();
  /** Parts close in the reverse of the order in which they opened. */
  private readonly closers: (() => unknown)[] = [];
  private server: ControlServer | null = null;
  private engine: Engine | null = null;
  private starting: Promise<Engine> | null = null;

  constructor(
    private readonly project: Project,
    private readonly journal: Journal,
    private readonly options: DaemonOptions,
  ) {
    this.log = openLog(project);
    this.repo = new Repository(project);
    journal.onEntry((entry) => {
      const narration = narrate(entry);
      if (narration) this.log.info({ seq: entry.seq, event: entry.type, subject: narration.subject }, narration.text);
      options.onEntry?.(entry);
    });
  }

  async run(): Promise<State> {
    const { signal } = this.options;
    try {
      const { loop } = await this.boot();
      this.options.onReady?.();
      signal.addEventListener('abort', () => loop.stop(true));
      if (signal.aborted) loop.stop(true);
      loop.wake();
      await loop.ended;
      this.log.info('stopped');
    } catch (error) {
      this.log.error({ err: error }, messageOf(error));
      throw error;
    } finally {
      // Experiments end first, so that their callers are answered before the queues close.
      this.closing.abort();
      await this.server?.drain();
      for (const close of this.closers.reverse()) await close();
      this.repo.close();
      this.journal.close();
      this.server?.hangUp();
    }
    return this.journal.state;
  }

  private async boot(): Promise<Engine> {
    const { project, journal, repo } = this;
    const teams = await TeamSource.open(project, journal, this.notice);
    const team = teams.current();
    const { socket } = await takeOver(project, this.notice);
    const executor = new JobExecutor(repo);
    const sandbox = sandboxNotice(await executor.whyUnsandboxed(team), team);
    journal.append(await noticeTarget(repo, journal.state, team));
    await executor.stopLeftServices(team);
    await recoverJob(journal, executor, team, project);
    const { mode } = this.options;
    const deps = { repo, journal, teams, mode, mutex: this.mutex, warn: this.notice };
    const maintenance = new Maintenance(deps, () => this.engine?.loop.wake());
    this.closers.push(() => maintenance.close());
    const { pause } = journal.state;
    if (takesFeatures(mode) && pause && pause.reason !== 'manual') journal.append([{ type: 'resumed' }]);

    await this.listen(socket);
    this.starting = this.startEngine(deps, executor, maintenance);
    this.engine = await this.starting;
    for (const line of [
      `Queue: ${this.engine.dispatcher.local.description}`,
      sandbox,
      ...(takesFeatures(mode) ? [describeDailyLimit(team)] : []),
      ...spendingNotices(team),
      ...databaseNotices(project.root, team),
    ]) {
      this.notice(line);
    }
    const offer = takesFeatures(mode) && listOffer(project.root, journal.state, team.featureFile);
    if (offer) this.notice(offer);
    return this.engine;
  }

  private async listen(socket: string): Promise<void> {
    makeRuntimeDir(this.project);
    const greeting = () => ({
      pid: process.pid,
      backend: this.engine?.dispatcher.local.backend ?? null,
      stalled: this.engine?.loop.stalled,
    });
    this.server = await listen(socket, greeting, (request, callerGone) => this.answer(request, callerGone));
  }

  private async startEngine(deps: DaemonDeps, executor: JobExecutor, maintenance: Maintenance): Promise<Engine> {
    const dispatcher = await Dispatcher.open({ ...deps, executor });
    this.closers.push(() => dispatcher.close());
    const loop = new Loop({
      ...deps,
      executor,
      dispatcher,
      atRest: () => maintenance.atRest(),
      onStall: (message) => maintenance.reportStall(message),
    });
    return { deps, dispatcher, loop };
  }

  private async answer(request: Request, callerGone: AbortSignal): Promise<Answers[Request['op']]> {
    const { journal, repo } = this;
    if (request.op === 'state') {
      const remote = await this.engine?.dispatcher.remote?.view();
      return { state: stored(journal.state), bytes: journal.bytes, remote };
    }
    if (request.op === 'command') {
      const done = this.mutex(() => handleRequest({ repo, journal }, request.command, request));
      return done.finally(() => this.engine?.loop.wake());
    }
    const engine = await this.starting;
    if (!engine) throw new Error('The daemon is not ready.');
    const { remote } = engine.dispatcher;
    // Remote workers take all experiments whenever there are any, which leaves this machine to the features.
    if (request.op === 'slots') return (await remote?.countExperimentWorkers()) || 1;
    if (request.op === 'experiment') {
      await this.mutex(() => engine.deps.teams.refresh());
      const signal = AbortSignal.any([callerGone, this.closing.signal]);
      return sendExperiment(engine.deps, engine.dispatcher, request.job, signal);
    }
    // A step that waits for a worker would never finish.
    engine.loop.stop(request.force || remote?.isWaiting === true);
    return null;
  }

  private readonly notice = (message: string): void => {
    this.log.info(message);
    this.options.onNotice?.(message);
  };
}

/**
 * Runs a trial or a model call for `ab` or `measure`. It has a clone of its own and changes no feature, so it is no step
 * of the loop, and the journal only learns what it cost.
 */
async function sendExperiment(
  { repo, journal, teams, mutex }: DaemonDeps,
  dispatcher: Dispatcher,
  job: ExperimentJob,
  signal: AbortSignal,
): Promise<ExperimentReport> {
  const team = teams.current();
  const overBudget = dayBudgetPause(journal.state, team, new Date());
  if (overBudget) return { trouble: overBudget.message, runs: [] };
  const redactor = await loadRedactor(repo.project, team);
  const options = { team, redactor, signal, hiddenPaths: hiddenPaths(journal.state) };
  const report = await dispatcher.send({ ...job, id: `lab-${randomUUID()}` }, options);
  const runs = report.runs.map(({ usage, cachedTokens, billed }) => ({ usage, cachedTokens, billed }));
  if (runs.length > 0) await mutex(async () => journal.append([{ type: 'experiment_ran', runs }]));
  if ('result' in report) return report;
  // A caller that aborts it has hung up, so whoever reads this has seen the daemon stop.
  if (signal.aborted) return { trouble: 'The daemon was stopped.', runs: report.runs };
  const message = 'message' in report.outcome ? report.outcome.message : 'Interrupted.';
  return { trouble: withoutResume(message), runs: report.runs };
}
