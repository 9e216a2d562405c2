import { CtxdError, messageOf } from '../core/errors.ts';
import { Job, ROLE_OF } from '../core/job.ts';
import type { Delivery } from '../core/judge.ts';
import type { Outcome } from '../core/outcome.ts';
import { activeFeature, type RunningJob, type State } from '../core/state.ts';
import type { Team } from '../core/team.ts';
import { type Landing, land } from '../git/landing.ts';
import type { Repository } from '../git/repository.ts';
import type { Queues } from '../queue/queues.ts';
import type { Machine } from './machine.ts';
import { prepareFeatureJob } from './prepare.ts';
import { hiddenPins, prepareErrandJob } from './prepare-errand.ts';
import { troubleFrom } from './roles.ts';

interface Expected {
  job: Job;
  team: Team;
  hiddenPaths: string[];
  abort: AbortController;
  taken: boolean;
}

const QUEUE_RETRY_MS = 15_000;

/** Takes the one job that the journal expects through the queue, and delivers its result exactly once. */
export class Runner {
  private expected: Expected | null = null;

  constructor(
    private readonly repo: Repository,
    private readonly machine: Machine,
    private readonly queues: Queues,
    private readonly deliver: (delivery: Delivery) => void,
  ) {}

  async begin(running: RunningJob, state: State, team: Team): Promise<void> {
    const prepared = await this.prepare(running, state, team).catch(troubleFrom);
    if ('type' in prepared) return this.deliver({ jobId: running.id, outcome: prepared, runs: [] });
    const hiddenPaths = hiddenPins(state).map(({ path }) => path);
    this.expected = { job: prepared, team, hiddenPaths, abort: new AbortController(), taken: false };
    void this.enqueue();
  }

  /** Also after the queue's server has lost its jobs. */
  async enqueue(): Promise<void> {
    const { expected } = this;
    if (!expected || expected.taken) return;
    try {
      await this.queues.add(ROLE_OF[expected.job.task], expected.job.id, expected.job);
    } catch (error) {
      const retryAt = new Date(Date.now() + QUEUE_RETRY_MS).toISOString();
      if (!expected.taken)
        this.finish(expected, { type: 'trouble', reason: 'setup', message: messageOf(error), retryAt });
    }
  }

  /** What the four BullMQ workers do with a job. One that is not expected, or comes a second time, runs nothing. */
  async process(data: unknown): Promise<void> {
    const job = Job.parse(data);
    const { expected } = this;
    if (expected?.job.id !== job.id || expected.taken) return;
    expected.taken = true;
    await this.machine.run(job, expected.team, expected.hiddenPaths, expected.abort.signal).then(
      (delivery) => this.finish(expected, delivery.outcome, delivery),
      (error) => this.finish(expected, troubleFrom(error)),
    );
  }

  cancel(): void {
    const { expected } = this;
    expected?.abort.abort();
    if (expected && !expected.taken) this.finish(expected, troubleFrom(new CtxdError('The job was cancelled.')));
  }

  private finish(expected: Expected, outcome: Outcome, rest?: Delivery): void {
    if (this.expected !== expected) return;
    this.expected = null;
    this.deliver({ runs: [], ...rest, jobId: expected.job.id, outcome });
  }

  private async prepare(job: RunningJob, state: State, team: Team): Promise<Job | Outcome> {
    const sources = { repo: this.repo, state, team, job, tip: state.target?.commit ?? '' };
    const errand = state.errands.find(({ id }) => id === job.errandId);
    if (errand) return prepareErrandJob(sources, errand);
    const feature = activeFeature(state);
    if (feature?.status.state !== 'active') throw new CtxdError(`${job.id} belongs to no active feature.`);
    if (feature.status.phase !== 'land') return prepareFeatureJob(sources, feature, feature.status.phase);
    const landing = landingOf(state);
    if (!landing) throw new CtxdError(`${feature.spec.id} has no verified change to land.`);
    return land(this.repo, landing);
  }
}

/** The landing that the active feature waits for, if it does. */
export function landingOf(state: State): Landing | null {
  const candidate = activeFeature(state)?.progress.verified?.candidate;
  if (!candidate || !state.target) return null;
  return {
    branch: state.target.branch,
    candidate,
    pins: () => [...state.features.values()].flatMap(({ spec }) => spec.pins),
  };
}
