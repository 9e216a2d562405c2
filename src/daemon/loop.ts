import { setTimeout as sleep } from 'node:timers/promises';
import { CtxdError, isDiskFull } from '../core/errors.ts';
import { type Delivery, decide } from '../core/machine/decide.ts';
import { schedule } from '../core/machine/schedule.ts';
import { activeFeature, hiddenPaths, type RunningJob } from '../core/machine/state.ts';
import type { Redactor } from '../core/redact.ts';
import type { Team } from '../core/team.ts';
import { holdObjects } from '../git/hold.ts';
import { buildFeatureJob } from '../jobs/build.ts';
import { buildOneOffJob } from '../jobs/build-one-off.ts';
import type { Built } from '../jobs/built.ts';
import type { Dispatcher } from '../jobs/dispatch.ts';
import type { JobExecutor, JobReport } from '../jobs/execute.ts';
import { landFeature } from '../jobs/land.ts';
import { failureOutcome } from '../jobs/roles.ts';
import { JournalGone } from '../journal/journal.ts';
import { KeepAwake } from '../process/keep-awake.ts';
import { endSession } from '../workspace/session.ts';
import { type DaemonDeps, takesFeatures } from './deps.ts';
import { PauseWatch } from './pause-watch.ts';
import { mustChangeCheckout } from './recovery.ts';
import { noticeTarget } from './target.ts';

interface LoopDeps extends DaemonDeps {
  executor: JobExecutor;
  dispatcher: Dispatcher;
  /** The loop calls this when it has no job to start. False means that other work is under way, and will wake it. */
  atRest(): Promise<boolean>;
  onStall(message: string): void;
}

/** Commands and results wake the loop at once. The timer is for what sends no word: git, the team file and the clock. */
const LOOK_AGAIN_MS = { paused: 1000, idle: 5000 };
/** A daemon waits out a broken repository for this many ticks, and a full disk for as long as it takes. */
const MAX_FAILED_TICKS = 720;
/** The wait must outlast the time that a cancelled agent is given to end. */
const WIND_DOWN_MS = 20_000;

/** Takes one job at a time through build, dispatch and record. Every decision is the core's. */
export class Loop {
  readonly ended: Promise<void>;
  /** The loop waits out errors such as a full disk. Views show that as a pause, though the journal may not take one. */
  stalled: string | undefined;
  private end: { done(): void; fail(error: unknown): void } | null = null;
  private readonly pauseWatch: PauseWatch;
  private readonly awake = new KeepAwake();
  private stopping: 'no' | 'gently' | 'by force' = 'no';
  private cancellation = new AbortController();
  /** The last job's result stays here until the journal has taken it. */
  private delivery: Delivery | null = null;
  private tickQueued = false;
  private timer: NodeJS.Timeout | undefined;
  private failedTicks = 0;

  constructor(private readonly deps: LoopDeps) {
    this.pauseWatch = new PauseWatch(deps.repo);
    this.ended = new Promise<void>((done, fail) => {
      this.end = { done, fail };
    }).finally(() => {
      clearTimeout(this.timer);
      this.awake.release();
    });
  }

  wake(): void {
    if (this.tickQueued) return;
    this.tickQueued = true;
    void this.deps.mutex(async () => {
      this.tickQueued = false;
      if (!this.end) return;
      this.lookAgain(LOOK_AGAIN_MS.idle);
      try {
        await this.tick();
        this.stalled = undefined;
      } catch (error) {
        await this.survive(error);
      }
    });
  }

  stop(force: boolean): void {
    if (this.stopping !== 'by force') this.stopping = force ? 'by force' : 'gently';
    this.wake();
  }

  private async tick(): Promise<void> {
    const { repo, journal, teams, mode } = this.deps;
    journal.assertInPlace();
    const team = await teams.refresh();
    await this.record();
    const { job } = journal.state;
    if (job) {
      if (this.stopping === 'by force' && !job.cancelled) journal.append([{ type: 'job_cancelled', jobId: job.id }]);
      if (journal.state.job?.cancelled) this.cancellation.abort();
      return;
    }
    if (this.stopping !== 'no') return this.finish();

    journal.append(await noticeTarget(repo, journal.state, team));
    if (await this.pauseWatch.isOver(journal.state, team)) journal.append([{ type: 'resumed' }]);
    if (takesFeatures(mode)) await this.pauseIfUntrusted(team);
    await this.saveLeftFiles(team);
    const events = schedule(journal.state, {
      team,
      now: new Date(),
      takesFeatures: takesFeatures(mode),
    });
    journal.append(events);
    this.failedTicks = 0;
    if (journal.state.job) await this.start(journal.state.job, team);
    else if (events.length > 0) this.wake();
    else if (await this.deps.atRest()) this.rest();
    // A landing is over by now. A command that came in between could cancel it after the target has moved.
    await this.record();
  }

  /** A landing is over when this returns. Any other step is built into a job and sent, and reports later. */
  private async start(running: RunningJob, team: Team): Promise<void> {
    const { repo, journal, dispatcher, loadRedactor } = this.deps;
    this.awake.hold();
    const deliver = (report: JobReport): void => {
      this.delivery = { ...report, jobId: running.id };
      this.wake();
    };
    try {
      if (running.task === 'land') return deliver({ outcome: await landFeature(repo, journal.state), runs: [] });
      const loading = loadRedactor(repo.project, team);
      const [redactor, built] = await Promise.all([loading, this.build(running, team, loading)]);
      if (built.kind === 'outcome') return deliver({ outcome: built.outcome, runs: [] });
      this.cancellation = new AbortController();
      const { signal } = this.cancellation;
      const targetBranch = journal.state.target?.branch;
      void dispatcher
        .send(built.job, { team, redactor, hiddenPaths: hiddenPaths(journal.state), targetBranch, signal })
        .then(deliver);
    } catch (error) {
      deliver({ outcome: failureOutcome(error), runs: [] });
    }
  }

  /** Builds the job, and keeps the objects that it names from `git gc`. */
  private async build(job: RunningJob, team: Team, redactor: Promise<Redactor>): Promise<Built> {
    const { repo, journal } = this.deps;
    const { state } = journal;
    const sources = { repo, state, team, redactor, job, tip: state.target?.commit ?? '' };
    const oneOff = state.oneOffs.find(({ id }) => id === job.errandId);
    const feature = activeFeature(state);
    const built = await (oneOff ? buildOneOffJob(sources, oneOff) : feature && buildFeatureJob(sources, feature));
    if (!built) throw new CtxdError(`${job.id} belongs to no active feature.`);
    if (built.kind === 'job') await holdObjects(repo, built.job);
    return built;
  }

  /** Each job would refuse to run, but the user should hear of it before they leave, and not with the first feature. */
  private async pauseIfUntrusted(team: Team): Promise<void> {
    const { journal, executor } = this.deps;
    const message = journal.state.pause ? null : await executor.whyUntrusted(team);
    if (message !== null) journal.append([{ type: 'paused', reason: 'untrusted', message, until: null }]);
  }

  /** No job can use the work clone while it holds unsaved files. One-off jobs run during a pause too. */
  private async saveLeftFiles(team: Team): Promise<void> {
    const { journal, executor } = this.deps;
    if (journal.state.pause && journal.state.oneOffs.length === 0) return;
    await executor.saveLeftFiles(team, (event) => {
      const applies = event.type === 'work_saved' ? journal.state.features.has(event.featureId) : !journal.state.pause;
      if (applies) journal.append([event]);
    });
  }

  private async record(): Promise<void> {
    const { repo, journal, teams, executor } = this.deps;
    const { delivery } = this;
    if (!delivery) return;
    const team = teams.current();
    // The job failed even to save its files, as on a full disk. The next job would wipe them.
    if (delivery.outcome.type === 'trouble' && delivery.salvaged === undefined) {
      delivery.salvaged = await executor.salvage(delivery.jobId, team);
    }
    journal.append(decide(journal.state, delivery, team, new Date()));
    this.delivery = null;
    endSession(repo.project);
  }

  private rest(): void {
    const { pause } = this.deps.journal.state;
    const { mode } = this.deps;
    // A machine that slept through a usage limit would not wake when it ends.
    if (pause?.until) this.awake.hold();
    else this.awake.release();
    if (mode === 'one-off' || (mode === 'run' && !pause?.until)) {
      this.finish();
      return;
    }
    const untilEnd = pause?.until ? Date.parse(pause.until) - Date.now() : Infinity;
    if (pause) this.lookAgain(Math.min(untilEnd, LOOK_AGAIN_MS.paused));
  }

  private lookAgain(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.wake(), ms);
  }

  /** A result that could not be written is still held, and is written once there is room. */
  private async survive(error: unknown): Promise<void> {
    const staysUp = this.deps.mode === 'start' && this.stopping === 'no' && !mustChangeCheckout(this.deps.repo.project);
    if (staysUp && isTransient(error) && (isDiskFull(error.message) || ++this.failedTicks < MAX_FAILED_TICKS)) {
      const message = describeStall(error.message);
      if (this.stalled === undefined) this.deps.onStall(message);
      this.stalled = message;
      return;
    }
    this.cancellation.abort();
    // The lock must outlast the job, or the next daemon would share the clones with it.
    const timeout = AbortSignal.timeout(WIND_DOWN_MS);
    while (this.deps.journal.state.job && !this.delivery && !timeout.aborted) await sleep(20);
    this.end?.fail(error);
    this.end = null;
  }

  private finish(): void {
    this.end?.done();
    this.end = null;
  }
}

/** A failure in the surroundings may pass. A fault in ctxd itself would only repeat. */
function isTransient(error: unknown): error is Error {
  if (error instanceof JournalGone) return false;
  return error instanceof CtxdError || (error instanceof Error && 'syscall' in error);
}

function describeStall(cause: string): string {
  if (!isDiskFull(cause)) return `${cause} The daemon keeps trying for an hour.`;
  return `The disk is full. Free some space, as with \`ctxd clean\`; the daemon keeps trying, and loses no work. ${cause}`;
}
