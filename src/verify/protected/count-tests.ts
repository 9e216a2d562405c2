import { failure } from '../../core/machine/decide-attempt.ts';
import type { Failure } from '../../core/schema/outcome.ts';
import { count, oneLine } from '../../core/text.ts';
import { diffTrees } from '../../git/trees.ts';
import { type CandidateChecks, describe } from '../candidate-checks.ts';
import { type Check, verifierCheck } from '../checks/check.ts';
import type { CheckRun } from '../checks/check-run.ts';
import { editOf } from './edits.ts';
import type { Needs } from './needed.ts';

/**
 * The code under test can skip or cut off old tests without touching their files, and new tests must not make up the
 * number. A shortfall in the candidate's own count is only a suspicion, which a run with comparable tests then settles.
 */
export async function findLostTests(
  checks: CandidateChecks,
  candidate: CheckRun,
  needs: Needs,
): Promise<Failure | null> {
  const { job } = checks;
  if (job.testsToCount === null) return null;
  const gained = Math.max(job.addedCases, job.before?.failed ?? 0);
  const isRewritten = needs.edits.some(
    ({ by, status, kind }) => (by !== 'worker' || status === 'approved') && ['test', 'harness'].includes(kind),
  );
  for (const gate of checks.gates()) {
    let expected = checks.passedOnTarget(gate) ?? 0;
    let run = (isRewritten ? null : needs.withOldTests) ?? needs.withNewTests ?? candidate;
    const passed = (): number => run.passedBy(gate) ?? 0;
    if (expected === 0 || passed() - (run === needs.withOldTests ? 0 : gained) >= expected) continue;
    if (isRewritten || needs.withNewTests) {
      // Tests may have been meant to go. But each of the new ones that runs without the change must pass with it.
      expected = await countRun(checks.runOn(job.testsToCount, 'unguarded', candidate.buildSteps), gate);
    } else if (run.checkTarget.tree !== job.withOldTests.tree) {
      run = checks.runOn(job.withOldTests.tree, 'unguarded', candidate.buildSteps);
      await run.check({ ...gate, needsTests: false });
    }
    if (passed() < expected) return failForLostTests(checks, gate, candidate, passed(), expected);
  }
  return null;
}

/** A feature of the kind `test` must leave more tests passing. Where no runner is known, a test file must have grown. */
export async function findNoNewTests(checks: CandidateChecks, candidate: CheckRun): Promise<Failure | null> {
  const { job } = checks;
  if (!job.needsMoreTests) return null;
  // More assertions in an old case, or more rows in its table, raise no count. Such an edit lands only once it is confirmed.
  if (job.protectedEdits.some(({ kind, blob, status }) => kind === 'test' && blob && status !== 'left_out'))
    return null;
  const counted = checks.gates().filter((gate) => candidate.passedBy(gate) !== null);
  if (counted.some((gate) => (candidate.passedBy(gate) ?? 0) > (checks.passedOnTarget(gate) ?? 0))) return null;
  const own = verifierCheck(job.verifier, 'verifier');
  const passed = job.verifier.gatesOnly ? null : candidate.passedBy(own);
  if (passed !== null) {
    const onTarget = checks.runOn(checks.targetTree, 'unguarded', candidate.buildSteps);
    await onTarget.check(own);
    if (passed > (onTarget.passedBy(own) ?? 0)) return null;
  }
  const isUnknown = passed === null && (counted.length === 0 || !job.verifier.gatesOnly);
  if (isUnknown && job.additions.some(({ kind, blob }) => kind === 'test' && blob)) return null;
  return failure('no_new_tests', 'No more tests pass than before. Add cases that the checks run.');
}

async function countRun(run: CheckRun, gate: Check): Promise<number> {
  await run.check({ ...gate, stage: 'verifier', needsTests: true });
  const runs = run.executionOf(gate)?.tests?.runs.filter(({ doubtful }) => !doubtful) ?? [];
  return runs.reduce((sum, { passed, failed }) => sum + passed + failed, 0);
}

async function failForLostTests(
  checks: CandidateChecks,
  gate: Check,
  candidate: CheckRun,
  passed: number,
  expected: number,
): Promise<Failure> {
  const red = `passes ${count(passed, 'older test')} with this change and ${expected} without it: tests were removed or skipped`;
  // Otherwise the gate would be remembered as green, and the same change would pass next time.
  for (const result of checks.results) {
    if (result.command === gate.command && result.on !== 'target') Object.assign(result, { red, code: 'lost_tests' });
  }
  const { files, pins } = checks.job;
  const changes = await diffTrees(checks.context.repo.vault, checks.targetTree, candidate.checkTarget.tree);
  const edits = changes
    .filter(({ path }) => files.some((file) => file.path === path) && !pins.some((pin) => pin.path === path))
    .map(editOf);
  const message = `${describe(gate)} \`${oneLine(gate.command)}\` ${red}.`;
  return { ...failure('guarded', message), code: 'lost_tests', stage: gate.stage, edits };
}
