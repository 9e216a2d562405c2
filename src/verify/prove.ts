import type { JobOf } from '../core/schema/job.ts';
import type { CheckResult, Outcome, OutcomeOf } from '../core/schema/outcome.ts';
import type { JobContext } from '../workspace/context.ts';
import { gateWithoutPins } from './checks/baseline.ts';
import { gateChecks, verifierCheck } from './checks/check.ts';
import { type CheckOptions, CheckRun, type CheckTarget } from './checks/check-run.ts';
import { withoutHiddenOutput } from './checks/hidden.ts';
import { isGate } from './classify.ts';

/** Before any work: the gates on the target, then the feature's verifier on the target with its pins. */
export async function prove(job: JobOf<'prove'>, context: JobContext): Promise<Outcome> {
  const options: CheckOptions = { ...job, context };
  const targetTree = await context.repo.objects.treeOf(job.target);
  const onTarget = new CheckRun({ tree: targetTree, head: job.target, on: 'target', pinned: [] }, options);
  const onlyGate = job.pins.length === 0 && job.verifier.expect === null && isGate(job.verifier.command, job.gates);
  const pinsOnTarget = job.tree === targetTree;
  const checks: CheckResult[] = [];
  const proved: Outcome = { type: 'proved', target: job.target, checks, onlyGate, pinsOnTarget };

  for (const stage of ['static', 'integration', 'e2e'] as const) {
    for (const gate of gateChecks(job.gates, stage, job.verifier.featureId)) {
      const result = await onTarget.checkTwice(gate);
      checks.push(result);
      if (result.red === null || job.mayStartRed || onlyGate) continue;
      const withoutPins = await gateWithoutPins(onTarget, gate, job.pins, options);
      if (withoutPins?.red !== null) return proved;
      checks.push(withoutPins);
    }
  }

  // A run of its own, since at `verify` too only the static gates come before the verifier.
  const hidden = job.pins.some((pin) => pin.hidden);
  const site: CheckTarget = { tree: job.tree, head: job.target, on: 'candidate', pinned: [] };
  const pinned = new CheckRun(site, options, onTarget.buildSteps);
  const isGateToo = pinsOnTarget && checks.some(({ command }) => command === job.verifier.command);
  const check = { ...verifierCheck(job.verifier, 'verifier'), needsTests: !onlyGate };
  const result = await (isGateToo ? onTarget : pinned).check(check);
  checks.push(hidden ? withoutHiddenOutput({ ...result, on: 'candidate' }) : result);
  return proved;
}

/** Runs verifiers afresh on the target's tip. */
export async function recheck(job: JobOf<'recheck'>, context: JobContext): Promise<Outcome> {
  const options: CheckOptions = { ...job, context };
  const targetTree = await context.repo.objects.treeOf(job.target);
  const isKnownNotToBuild = (command: string): boolean =>
    job.greens.findLast((green) => green.command === command)?.builds === false;
  const runs = new Map<string, CheckRun>();
  const results: OutcomeOf<'rechecked'>['results'] = [];
  for (const [index, { verifier, tree, hidden, landed, stillLanded }] of job.features.entries()) {
    context.log.report({ type: 'progress', text: `${verifier.featureId} (${index + 1} of ${job.features.length})` });
    const buildSteps = gateChecks(job.gates, 'static', verifier.featureId).filter(
      ({ command }) => !isKnownNotToBuild(command),
    );
    const run =
      runs.get(tree) ?? new CheckRun({ tree, head: job.target, on: 'target', pinned: [] }, options, buildSteps);
    runs.set(tree, run);
    const result = await (landed
      ? run.checkTwice(verifierCheck(verifier, 'earlier'))
      : run.check(verifierCheck(verifier, 'verifier')));
    const check = hidden ? withoutHiddenOutput({ ...result, on: 'candidate' }) : result;
    results.push({ check, pinsOnTarget: tree === targetTree, stillLanded });
  }
  return { type: 'rechecked', target: job.target, results };
}
