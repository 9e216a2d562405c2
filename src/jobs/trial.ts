import { apply } from '../core/machine/apply.ts';
import { decide } from '../core/machine/decide.ts';
import { newFeature } from '../core/machine/new-feature.ts';
import { remainingUsd, schedule } from '../core/machine/schedule.ts';
import { attemptsUsed, emptyState, type Feature, type State } from '../core/machine/state.ts';
import type { Event } from '../core/schema/events.ts';
import type { TrialJob, TrialResult } from '../core/schema/experiment.ts';
import { oneLine } from '../core/text.ts';
import type { JobContext } from '../workspace/context.ts';
import { JobAborted } from '../workspace/run-agent.ts';
import { Cancelled } from '../workspace/shell.ts';
import { buildFeatureJob } from './build.ts';
import { runRole } from './roles.ts';

type Ending = Pick<TrialResult, 'ending' | 'message'>;

const OVER_BUDGET: Ending = { ending: 'over_budget', message: 'The budget ran out before the trial ended.' };
const DISPUTED: Ending = { ending: 'failed', message: 'The Worker disputed tests that the feature has passed.' };
const ALREADY_GREEN: Ending = { ending: 'unfit', message: 'Its verifier is green before any work.' };

/**
 * Runs the daemon's own loop for one feature, on a state that exists only in memory. So a trial gets the prompts, the checks
 * and the rules for stopping that a real feature gets. It ends where that would land.
 */
export async function playTrial(job: TrialJob, start: string, context: JobContext): Promise<TrialResult> {
  const { repo, team } = context;
  // The clock stands still, so that midnight does not renew the trial's budget.
  const now = new Date();
  const state = stateBefore(job, start, now);
  const record = (events: Event[]): void => {
    for (const event of events) apply(state, { ...event, seq: state.seq + 1, at: now.toISOString() });
  };
  const { id } = job.replay.spec;
  record([{ type: 'feature_started', featureId: id, phase: 'prove' }]);

  for (;;) {
    const feature = state.features.get(id) as Feature;
    const { status, progress } = feature;
    const attempts = attemptsUsed(feature);
    const end = (how: Ending): TrialResult => ({
      task: 'trial',
      ...how,
      attempts,
      durationMs: Date.now() - now.getTime(),
    });
    if (status.state !== 'active') {
      const wasCut =
        context.runs.at(-1)?.ending === 'failed' && (remainingUsd(state, team, { isBilled: true, now }) ?? 1) <= 0;
      return end(wasCut ? OVER_BUDGET : withoutSuccess(feature));
    }
    if (progress.phase === 'land') return end({ ending: 'passed', message: null });
    if (progress.phase === 'specify') return end(ALREADY_GREEN);
    if (progress.phase === 'rule') return end(DISPUTED);
    if (state.pause) return end(state.pause.reason === 'budget' ? OVER_BUDGET : redGate(state.pause.command));

    record(schedule(state, { team, now, takesFeatures: true }));
    if (!state.job) continue;
    const runsBefore = context.runs.length;
    const redactor = Promise.resolve(context.redactor);
    const built = await buildFeatureJob({ repo, state, team, redactor, job: state.job, tip: start }, feature);
    // Nothing lands, so no hook needs to like the message.
    if (built.kind === 'job' && built.job.task === 'verify') built.job.messages = undefined;
    const outcome = built.kind === 'job' ? await runRole(built.job, context) : built.outcome;
    if (context.signal.aborted) throw new Cancelled();
    if (outcome.type === 'trouble' && outcome.reason !== 'red_baseline') throw new JobAborted(outcome);
    record(decide(state, { jobId: state.job.id, outcome, runs: context.runs.slice(runsBefore) }, team, now));
  }
}

function stateBefore({ replay, agent }: TrialJob, start: string, now: Date): State {
  const pins = replay.spec.pins.map((pin) => ({ ...pin, capturedAt: start, by: undefined }));
  // A trial compares Workers, so its tests are settled and no Planner is paid to defend them.
  const spec = {
    ...replay.spec,
    planned: undefined,
    groundwork: undefined,
    pins,
    agent,
    dependsOn: [],
    claimedDone: false,
  };
  const passing = replay.earlier.map(
    (earlier): Feature => ({
      ...newFeature({ ...spec, behavior: earlier.id, notes: [], ...earlier }),
      status: { state: 'passing', since: now.toISOString() },
      commit: start,
    }),
  );
  const features = [...passing, newFeature(spec)].map((feature) => [feature.spec.id, feature] as const);
  return { ...emptyState(), features: new Map(features) };
}

function withoutSuccess({ status, soFar }: Feature): Ending {
  const reason = status.state === 'blocked' ? status.reason : null;
  if (reason === 'already_green') return ALREADY_GREEN;
  if (reason === 'no_verifier')
    return { ending: 'unfit', message: 'Its verifier cannot tell, from that start, whether it was built.' };
  return { ending: 'failed', message: `${reason}: ${soFar.failure?.message ?? 'limits.featureUsd is spent.'}` };
}

function redGate(command = ''): Ending {
  return { ending: 'unfit', message: `The gate \`${oneLine(command)}\` is red before any work.` };
}
