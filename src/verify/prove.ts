import type { JobOf } from '../core/schema/job.ts';
import type { CheckResult, Outcome, OutcomeOf } from '../core/schema/outcome.ts';
import { excerpt, plain } from '../core/text.ts';
import type { JobContext } from '../workspace/context.ts';
import { Blame } from './blame.ts';
import { allGateChecks, gateChecks, verifierCheck } from './checks/check.ts';
import { type CheckOptions, CheckRun, type CheckTarget } from './checks/check-run.ts';
import { withoutHiddenOutput } from './checks/hidden.ts';
import { isGate } from './classify.ts';
import { findFalseRed } from './false-red.ts';
import { isEmpty } from './protected/new-project.ts';

/** Before any work, the gates run on the target, and then the feature's verifier runs on the target with its tests. */
export async function prove(job: JobOf<'prove'>, context: JobContext): Promise<Outcome> {
  const { verifier, pins, target } = job;
  const options: CheckOptions = { ...job, context };
  const targetTree = await context.repo.objects.treeOf(target);
  const onTarget = new CheckRun({ tree: targetTree, head: target, on: 'target', pinned: [] }, options);
  const blame = new Blame(onTarget, pins, options);
  const pinsOnTarget = job.tree === targetTree;
  const onlyGate = pins.length === 0 && pinsOnTarget && verifier.expect === null && isGate(verifier.command, job.gates);
  const proved: OutcomeOf<'proved'> = { type: 'proved', target, checks: blame.results, onlyGate, pinsOnTarget };

  let redThroughPins: string | undefined;
  for (const gate of allGateChecks(job.gates, verifier.featureId)) {
    const { fault } = await blame.forCheck(gate);
    if (fault === 'pins') redThroughPins ??= gate.command;
    if (fault !== 'target') continue;
    proved.redGate ??= gate.command;
    if (!job.mayStartRed && !onlyGate) return proved;
  }
  if (verifier.gatesOnly) {
    const isEmptyProject = proved.checks.length === 0 && (await isEmpty(context.repo.objects, targetTree));
    return { ...proved, onlyGate: false, isEmptyProject, redGate: proved.redGate ?? redThroughPins };
  }

  // The verifier gets a run of its own, since at `verify` too only the static gates come before it.
  const checkTarget: CheckTarget = { tree: job.tree, head: target, on: 'candidate', pinned: [] };
  const isGateToo = pinsOnTarget && proved.checks.some(({ command }) => command === verifier.command);
  const run = isGateToo ? onTarget : new CheckRun(checkTarget, options, onTarget.buildSteps);
  const check = { ...verifierCheck(verifier, 'verifier'), needsTests: !onlyGate };
  let result: CheckResult;
  try {
    result = await run.check(check);
  } catch (error) {
    const { message, output } = await blame.forSetup(error, job.tree);
    return {
      ...proved,
      falseRed: { code: 'setup', message: `With the tests in place: ${message}\n${plain(excerpt(output, 1500))}\n` },
    };
  }
  proved.checks.push(pins.some(({ hidden }) => hidden) ? withoutHiddenOutput({ ...result, on: 'candidate' }) : result);
  // A green verifier cannot be what turns a gate red.
  if (result.red === null) return { ...proved, redGate: proved.redGate ?? redThroughPins };
  return {
    ...proved,
    falseRed: await findFalseRed(context.repo.vault, job, { ...result, output: run.executionOf(check)?.output ?? '' }),
  };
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
