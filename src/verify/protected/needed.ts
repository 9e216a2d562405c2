import type { CheckResult, Failure } from '../../core/schema/outcome.ts';
import type { ProtectedEdit } from '../../core/schema/tests.ts';
import { listed } from '../../core/text.ts';
import type { CandidateChecks } from '../candidate-checks.ts';
import type { CheckRun } from '../checks/check-run.ts';
import { holdsCases, isAutoLoaded } from '../classify.ts';

export interface Needs {
  /** The checks need edits that only the Worker stands for. */
  failure: Failure | null;
  edits: ProtectedEdit[];
  /** The target's tests ran on the candidate's code here, and were green. */
  withOldTests: CheckRun | null;
  /** The checks were green here, without the Worker's edits, where the target's tests were red. */
  withNewTests: CheckRun | null;
}

/** Runs the checks again without the edits, as seldom as will tell whose edits they need. */
export async function findNeededEdits(checks: CandidateChecks, candidate: CheckRun): Promise<Needs> {
  const { protectedEdits: edits, additions, withOldTests, withoutWorkers, needsMoreTests } = checks.job;
  const standing = edits.filter(({ status }) => status !== 'left_out');
  const open = (list: ProtectedEdit[]): ProtectedEdit[] => list.filter(({ status }) => status === 'open');
  const workers = open([...standing, ...(needsMoreTests ? [] : additions)]).filter(({ by }) => by === 'worker');
  // A new file of cases cannot touch the old ones, and the Planner's fixtures are there for its own test.
  const doubtful = open(additions).filter(
    ({ path, before, by }) => before || isAutoLoaded(path) || (by === 'worker' && !holdsCases(path)),
  );
  const needs: Needs = { failure: null, edits, withOldTests: null, withNewTests: null };

  // Without added cases a coverage threshold may be missed, which is no sign that they mask anything.
  const onlyAdditions = standing.length === 0;
  const counts = ({ tests, code }: CheckResult): boolean =>
    !onlyAdditions || tests?.failed !== 0 || code !== 'exit_code';
  const runOn = (tree: string): CheckRun => checks.runOn(tree, 'unguarded', onlyAdditions ? candidate.buildSteps : []);
  const planOf = (variant: typeof withOldTests) =>
    checks.plan(variant).filter(({ stage }) => !onlyAdditions || stage !== 'static');

  let oldTestsFail: Failure | null = null;
  let run: CheckRun | null = null;
  if (standing.length > 0 || doubtful.length > 0) {
    run = runOn(withOldTests.tree);
    oldTestsFail = await checks.firstFailure(
      run,
      planOf(withOldTests).filter(({ stage }) => stage !== 'verifier'),
      counts,
    );
    if (!oldTestsFail) needs.withOldTests = run;
  }
  if (workers.length > 0) {
    if (run?.checkTarget.tree !== withoutWorkers.tree)
      run = checks.runOn(withoutWorkers.tree, 'unguarded', oldTestsFail ? [] : candidate.buildSteps);
    const plan = planOf(withoutWorkers).filter(({ stage }) => oldTestsFail || stage === 'verifier');
    const why = await checks.firstFailure(run, plan, counts);
    if (why) return { ...needs, failure: neededByWorker(workers, why) };
  }
  if (!oldTestsFail) return needs;

  needs.withNewTests = workers.length > 0 ? run : candidate;
  const others = standing.filter((edit) => !workers.includes(edit));
  // With no other edit to explain the red, it is the added cases that hide it.
  const masking = others.length > 0 ? [] : doubtful.filter((edit) => !workers.includes(edit));
  if (masking.some(({ by }) => by === 'worker')) return { ...needs, failure: neededByWorker(masking, oldTestsFail) };
  const needed = (edit: ProtectedEdit): ProtectedEdit => ({ ...edit, needed: true });
  return {
    ...needs,
    edits: [
      ...edits.map((edit) => (others.includes(edit) && bearsOnChecks(edit, others) ? needed(edit) : edit)),
      ...masking.map(needed),
    ],
  };
}

/** Edits are undone together, so those to tests and their settings take the credit where there are any. */
function bearsOnChecks(edit: ProtectedEdit, all: ProtectedEdit[]): boolean {
  const bears = ({ kind }: ProtectedEdit): boolean => !['steering', 'deletion', 'large'].includes(kind);
  return bears(edit) || !all.some(bears);
}

function neededByWorker(all: ProtectedEdit[], { message, output, stage }: Failure): Failure {
  const edits = all
    .filter((edit) => bearsOnChecks(edit, all))
    .map(({ path, blob, before }) => ({ path, blob, before }));
  const paths = listed(edits.map(({ path }) => path));
  const cause = `The checks pass only with its protected edits (${paths}). Without them: ${message}`;
  return { cause: 'guarded', code: 'needed_edits', stage, message: cause, output, edits };
}
