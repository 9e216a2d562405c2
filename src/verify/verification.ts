import { redBaseline } from '../core/machine/decide-proof.ts';
import type { JobOf } from '../core/schema/job.ts';
import type { Outcome, OutcomeOf } from '../core/schema/outcome.ts';
import type { JobContext } from '../workspace/context.ts';
import { CandidateChecks, RedBaseline } from './candidate-checks.ts';
import { withoutHiddenOutput } from './checks/hidden.ts';
import { runMessageHook } from './message-hook.ts';
import { findLostTests, findNoNewTests } from './protected/count-tests.ts';
import { findNeededEdits } from './protected/needed.ts';
import { measureStrength } from './strength/measure.ts';

type Findings = Pick<
  OutcomeOf<'verified'>,
  'failure' | 'protectedEdits' | 'strength' | 'earlierCovered' | 'verifierTests'
>;

/** Runs every check on a candidate, learns which protected edits they need, and measures the Planner's test. */
export async function verify(job: JobOf<'verify'>, context: JobContext): Promise<Outcome> {
  const { candidate, pins, files, affected } = job;
  const { messages = [] } = job;
  const hook = await runMessageHook(messages, candidate.base, context);
  if (hook && 'message' in hook && hook.message.trim() !== messages[0]?.trim())
    return { type: 'reworded', message: hook.message };
  const messageRefusal = hook && 'refusal' in hook ? hook.refusal : undefined;
  const checks = new CandidateChecks(job, context, await context.repo.vault.treeOf(candidate.base));
  try {
    const found = await examine(checks, await context.repo.vault.treeOf(candidate.commit));
    const results = found.failure && checks.hasHidden ? checks.results.map(withoutHiddenOutput) : checks.results;
    const { heldOutOutput } = checks;
    return {
      type: 'verified',
      candidate,
      pins,
      files,
      affected,
      checks: results,
      heldOutOutput,
      messageRefusal,
      ...found,
    };
  } catch (error) {
    if (error instanceof RedBaseline) return { type: 'trouble', reason: 'red_baseline', ...redBaseline(error.result) };
    throw error;
  }
}

async function examine(checks: CandidateChecks, tree: string): Promise<Findings> {
  await checks.countTestsOnTarget();
  const superseded = checks.job.affected.flatMap((each) => (each.superseded ? each.featureId : []));
  const run = checks.runOn(tree, 'candidate');
  const plan = checks.plan({ superseded });
  const red = await checks.firstFailure(run, plan);
  if (red) return { failure: red };

  const needs = await findNeededEdits(checks, run);
  const failure = needs.failure ?? (await findLostTests(checks, run, needs)) ?? (await findNoNewTests(checks, run));
  if (failure) return { failure };
  const verifierTests = await checks.earlier.learn(run, plan);
  return {
    failure: null,
    earlierCovered: checks.earlierCovered,
    verifierTests,
    protectedEdits: needs.edits,
    strength: await measureStrength(checks, run),
  };
}
