import { editTree } from '../../git/trees.ts';
import { SetupFailed } from '../../workspace/setup-context.ts';
import { Cancelled } from '../../workspace/shell.ts';
import type { CandidateChecks } from '../candidate-checks.ts';
import { type Check, type Execution, verifierCheck } from '../checks/check.ts';
import { CheckRun } from '../checks/check-run.ts';

export interface FileText {
  path: string;
  mode: string;
  text: string;
}

/** All trials together are at most this many runs, and take at most their time, or the least time if that is more. */
export const BUDGET = { runs: 5, leastMs: 30_000 };

/** Runs checks on trees whose code was broken on purpose, within one budget. */
export class Trials {
  readonly verifier: Check;
  /** The verifier took this long on the candidate. */
  readonly usualMs: number;
  private readonly deadline: AbortSignal;
  private runsLeft = BUDGET.runs;

  constructor(
    private readonly checks: CandidateChecks,
    private readonly candidate: CheckRun,
    private readonly start: string,
  ) {
    this.verifier = verifierCheck(checks.job.verifier, 'verifier', checks.job.before);
    this.usualMs = candidate.executionOf(this.verifier)?.durationMs ?? 0;
    this.deadline = AbortSignal.timeout(Math.max(this.usualMs * BUDGET.runs, BUDGET.leastMs));
  }

  /** Replaces files of the tree that the trials start from, or of another. */
  async writeTree(files: readonly FileText[], tree = this.start): Promise<string> {
    const { vault } = this.checks.context.repo;
    const edits = files.map(async ({ path, mode, text }) => [path, { mode, id: await vault.writeBlob(text) }] as const);
    return editTree(vault, tree, await Promise.all(edits));
  }

  /** Returns undefined once the budget is spent, or where the check could not start. */
  async run(
    tree: string,
    what: string,
    { check = this.verifier, timeoutSeconds = this.checks.job.timeoutSeconds } = {},
  ): Promise<Execution | undefined> {
    if (this.runsLeft === 0 || this.deadline.aborted) return undefined;
    this.runsLeft--;
    const { context } = this.checks;
    context.log.report({ type: 'progress', text: `Trying the test on ${what}, where it should fail.` });
    const signal = AbortSignal.any([context.signal, this.deadline]);
    const options = { greens: [], timeoutSeconds, context: { ...context, signal } };
    const run = new CheckRun({ ...this.candidate.checkTarget, tree }, options, this.candidate.buildSteps);
    try {
      await run.check(check);
    } catch (error) {
      // A tree on which the setup or a service fails says nothing about the test.
      if (error instanceof SetupFailed) return undefined;
      if (!(error instanceof Cancelled) || context.signal.aborted) throw error;
    }
    return run.executionOf(check);
  }
}
