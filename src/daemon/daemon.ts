import { messageOf } from '../core/errors.ts';
import { type State, stored } from '../core/machine/state.ts';
import type { Entry } from '../core/schema/events.ts';
import { whyUntrusted } from '../core/team.ts';
import { narrate } from '../core/view/narrate.ts';
import { makeRuntimeDir, type Project } from '../files/project.ts';
import { Repository } from '../git/repository.ts';
import { listOffer } from '../import/offer.ts';
import { Journal } from '../journal/journal.ts';
import type { Lock } from '../journal/lock.ts';
import { createRedactorLoader } from '../secrets/known.ts';
import { committedDatabaseNotices, databaseNotices } from '../workspace/notices.ts';
import { handleRequest } from './commands/handle.ts';
import { createMutex, type Mode, takesFeatures } from './deps.ts';
import { type Engine, prepareEngine, sendExperiment } from './engine.ts';
import { openLog } from './log.ts';
import { describeDailyLimit, sandboxNotice, spendingNotices } from './notices.ts';
import { enterOtherCheckout, mustChangeCheckout, takeOver } from './recovery.ts';
import type { Answers, Request } from './rpc/protocol.ts';
import { type ControlServer, listen } from './rpc/server.ts';

export interface DaemonOptions {
  mode: Mode;
  /** Aborting it ends the daemon as `stop --force` does. */
  signal: AbortSignal;
  onEntry?(entry: Entry): void;
  onNotice?(message: string): void;
  onReady?(): void;
}

/** Boots, works until it is stopped or done, and closes down. Returns the last state. */
export async function runDaemon(project: Project, lock: Lock, options: DaemonOptions): Promise<State> {
  return new Daemon(project, await Journal.open(project, lock), options).run();
}

class Daemon {
  private readonly log: ReturnType<typeof openLog>;
  /** This is the repository as seen from the checkout that the daemon works in now. */
  private repo: Repository;
  private readonly mutex = createMutex();
  private readonly loadRedactor = createRedactorLoader();
  /** Parts close in the reverse of the order in which they opened. */
  private readonly closers: (() => unknown)[] = [];
  private server: ControlServer | null = null;
  private engine: Engine | null = null;
  private starting: Promise<Engine> | null = null;
  /** A request to stop outlasts a change of checkout. */
  private stopping: { force: boolean } | null = null;

  constructor(
    project: Project,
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
      signal.addEventListener('abort', () => this.stop(true));
      if (signal.aborted) this.stop(true);
      let engine = await this.boot();
      this.announce(engine);
      this.options.onReady?.();
      while (await this.losesCheckout(engine)) {
        this.starting = this.changeCheckout(engine);
        engine = await this.starting;
      }
      this.log.info('stopped');
    } catch (error) {
      this.log.error({ err: error }, messageOf(error));
      throw error;
    } finally {
      // Experiments end first, so that their callers are answered before the queues close.
      this.engine?.closing.abort();
      await this.server?.drain();
      await this.closeParts();
      for (const repo of [this.repo, this.engine?.deps.repo]) repo?.close();
      this.journal.close();
      this.server?.hangUp();
    }
    return this.journal.state;
  }

  private async boot(): Promise<Engine> {
    const { project } = this.repo;
    const { socket } = await takeOver(project, this.notice);
    const { deps, start } = await this.prepare();
    for (const line of await committedDatabaseNotices(project.root, deps.teams.current())) this.notice(line);
    await this.listen(socket);
    this.starting = start();
    this.engine = await this.starting;
    return this.engine;
  }

  private prepare(): ReturnType<typeof prepareEngine> {
    const { repo, journal, mutex, loadRedactor } = this;
    return prepareEngine(
      { repo, journal, mutex, loadRedactor, mode: this.options.mode, warn: this.notice },
      this.closers,
    );
  }

  private async listen(socket: string): Promise<void> {
    makeRuntimeDir(this.repo.project);
    const greeting = () => ({
      pid: process.pid,
      backend: this.engine?.dispatcher.local.backend ?? null,
      stalled: this.engine?.loop.stalled,
    });
    this.server = await listen(socket, greeting, (request, callerGone) => this.answer(request, callerGone));
  }

  private announce({ deps: { teams, mode }, dispatcher, unsandboxed }: Engine): void {
    const team = teams.current();
    const { root } = this.repo.project;
    const sandbox = sandboxNotice(unsandboxed, team);
    // A pause follows with the same words, for whoever is shown the journal.
    const refusal = whyUntrusted(team, unsandboxed);
    const lines = [
      !this.options.onEntry && refusal,
      `Queue: ${dispatcher.local.description}`,
      sandbox !== refusal && sandbox,
      takesFeatures(mode) && describeDailyLimit(team),
      ...spendingNotices(team),
      ...databaseNotices(root, team),
      takesFeatures(mode) && listOffer(root, this.journal.state, team.featureFile),
    ];
    for (const line of lines) if (line) this.notice(line);
  }

  /** Runs the loop to its end, and says whether that came because its worktree was removed. */
  private async losesCheckout({ loop, deps }: Engine): Promise<boolean> {
    if (this.stopping) loop.stop(this.stopping.force);
    loop.wake();
    try {
      await loop.ended;
      return false;
    } catch (error) {
      this.journal.assertInPlace();
      const { project } = deps.repo;
      if (takesFeatures(deps.mode) && (project !== this.repo.project || mustChangeCheckout(project))) return true;
      throw error;
    }
  }

  /** Starts afresh in another checkout, and keeps the lock and the socket. An interrupted job costs no attempt. */
  private async changeCheckout(old: Engine): Promise<Engine> {
    old.closing.abort();
    this.engine = null;
    await this.closeParts();
    const { start } = await this.mutex(async () => {
      await this.followCheckout();
      old.deps.repo.close();
      return this.prepare();
    });
    this.engine = await start();
    return this.engine;
  }

  /** A command may come before the loop has seen that its worktree is gone. */
  private async followCheckout(): Promise<Repository> {
    const gone = this.repo.project;
    if (!takesFeatures(this.options.mode) || !mustChangeCheckout(gone)) return this.repo;
    const project = await enterOtherCheckout(gone, this.journal.state.target?.branch);
    this.repo = new Repository(project);
    this.notice(`The checkout ${gone.root} is gone, so ctxd goes on in ${project.root}.`);
    return this.repo;
  }

  private async closeParts(): Promise<void> {
    for (const close of this.closers.splice(0).reverse()) await close();
  }

  private stop(force: boolean): void {
    this.stopping = { force: force || this.stopping?.force === true };
    this.engine?.loop.stop(force);
  }

  private async answer(request: Request, callerGone: AbortSignal): Promise<Answers[Request['op']]> {
    const { journal } = this;
    if (request.op === 'state') {
      const remote = await this.engine?.dispatcher.remote?.view();
      return { state: stored(journal.state), bytes: journal.bytes, remote };
    }
    if (request.op === 'command') {
      const done = this.mutex(async () =>
        handleRequest({ repo: await this.followCheckout(), journal }, request.command, request),
      );
      return done.finally(() => this.engine?.loop.wake());
    }
    const engine = await this.starting;
    if (!engine) throw new Error('The daemon is not ready.');
    const { remote } = engine.dispatcher;
    // Remote workers take all experiments whenever there are any, which leaves this machine to the features.
    if (request.op === 'slots') return (await remote?.countExperimentWorkers()) || 1;
    if (request.op === 'experiment') return sendExperiment(engine, request.job, callerGone);
    // A step that waits for a worker would never finish.
    this.stop(request.force || remote?.isWaiting === true);
    return null;
  }

  private readonly notice = (message: string): void => {
    this.log.info(message);
    this.options.onNotice?.(message);
  };
}
