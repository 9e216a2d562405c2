import { CtxdError, messageOf } from '../core/errors.ts';
import type { Delivery } from '../core/machine/decide.ts';
import { activeFeature, hiddenPaths, type RunningJob, type State } from '../core/machine/state.ts';
import { type Job, ROLE_OF } from '../core/schema/job.ts';
import type { JobResult } from '../core/schema/outcome.ts';
import { answers, type SharedQueue } from '../core/schema/remote.ts';
import type { Team } from '../core/team.ts';
import type { Repository } from '../git/repository.ts';
import type { Queues } from '../queue/queues.ts';
import { type Built, buildFeatureJob, settled } from './build.ts';
import { buildOneOffJob } from './build-one-off.ts';
import type { JobExecutor, JobOptions } from './execute.ts';
import { landFeature } from './land.ts';
import type { Remote } from './remote.ts';
import { infrastructureOutcome } from './roles.ts';

export interface DispatcherDeps {
  repo: Repository;
  executor: JobExecutor;
  queues: Queues;
  remote: Remote | null;
}

interface Expected {
  job: Job;
  options: JobOptions;
  abort: AbortController;
  taken: boolean;
}

const QUEUE_RETRY_MS = 15_000;

/** Takes the one job that the journal expects through a queue, and delivers its result exactly once. */
export class Dispatcher {
  private expected: Expected | null = null;

  constructor(
    private readonly deps: DispatcherDeps,
    private readonly deliver: (delivery: Delivery) => void,
  ) {}

  async begin(running: RunningJob, state: State, team: Team): Promise<void> {
    const step =
      running.task === 'land' ? landFeature(this.deps.repo, state).then(settled) : this.prepare(running, state, team);
    const built = await step.catch((error) => settled(infrastructureOutcome(error)));
    if (built.kind === 'outcome') return this.deliver({ jobId: running.id, outcome: built.outcome, runs: [] });
    const { job } = built;
    const abort = new AbortController();
    const options = { team, hiddenPaths: hiddenPaths(state), signal: abort.signal };
    const expected = { job, options, abort, taken: false };
    this.expected = expected;
    const { remote } = this.deps;
    const role = ROLE_OF[job.task];
    void (remote?.serves(role) ? this.send(remote, role, expected) : this.enqueue());
  }

  /** Also after the queue's server has lost its jobs. */
  async enqueue(): Promise<void> {
    const { expected } = this;
    if (!expected || expected.taken) return;
    try {
      await this.deps.queues.add(ROLE_OF[expected.job.task], expected.job.id, expected.job);
    } catch (error) {
      if (!expected.taken) this.finish(expected, transientError(messageOf(error)));
    }
  }

  /** What the four BullMQ workers do with a job. One that is not expected, or comes a second time, runs nothing. */
  async process(job: Job): Promise<void> {
    const { expected } = this;
    if (expected?.job.id !== job.id || expected.taken) return;
    expected.taken = true;
    const result = await this.deps.executor
      .run(job, expected.options)
      .catch((error) => ({ outcome: infrastructureOutcome(error), runs: [] }));
    this.finish(expected, result);
  }

  cancel(): void {
    const { expected } = this;
    expected?.abort.abort();
    if (expected && !expected.taken) this.finish(expected, transientError('The job was cancelled.'));
  }

  private async send(remote: Remote, role: SharedQueue, expected: Expected): Promise<void> {
    const { job, options } = expected;
    expected.taken = true;
    try {
      const reply = await remote.run(role, { job, hiddenPaths: options.hiddenPaths }, options.team, options.signal);
      if (!reply) throw new CtxdError('The job was cancelled.');
      const { worker, report } = reply;
      if (!('outcome' in report) || !answers(job, report.outcome)) {
        throw new CtxdError(`The worker ${worker} answered ${job.id} with a result for another commit. It is refused.`);
      }
      if (report.outcome.type === 'trouble') {
        report.outcome.message = `On the worker ${worker}: ${report.outcome.message}`;
      }
      this.finish(expected, report);
    } catch (error) {
      this.finish(expected, transientError(messageOf(error)));
    }
  }

  private finish(expected: Expected, result: Omit<Delivery, 'jobId'>): void {
    if (this.expected !== expected) return;
    this.expected = null;
    this.deliver({ ...result, jobId: expected.job.id });
  }

  private async prepare(job: RunningJob, state: State, team: Team): Promise<Built> {
    const sources = { repo: this.deps.repo, state, team, job, tip: state.target?.commit ?? '' };
    const errand = state.oneOffs.find(({ id }) => id === job.errandId);
    if (errand) return buildOneOffJob(sources, errand);
    const feature = activeFeature(state);
    if (feature?.status.state !== 'active' || feature.status.phase === 'land')
      throw new CtxdError(`${job.id} belongs to no active feature.`);
    return buildFeatureJob(sources, feature, feature.status.phase);
  }
}

/** A queue or a network that fails now may well work in a moment. */
function transientError(message: string): JobResult {
  const retryAt = new Date(Date.now() + QUEUE_RETRY_MS).toISOString();
  return { outcome: { type: 'trouble', reason: 'infrastructure', message, retryAt }, runs: [] };
}
