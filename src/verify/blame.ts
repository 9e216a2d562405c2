import type { Pin } from '../core/schema/feature.ts';
import type { CheckResult } from '../core/schema/outcome.ts';
import { editTree, entryAt } from '../git/trees.ts';
import { JobAborted } from '../workspace/run-agent.ts';
import { SetupFailed } from '../workspace/setup-context.ts';
import { type Check, isGateStage } from './checks/check.ts';
import { type CheckOptions, CheckRun } from './checks/check-run.ts';
import { withPins } from './pins/apply.ts';

/**
 * A red is the `change`'s fault unless the target has it too. There it is the `target`'s own, or comes from the `pins`:
 * a person may have committed the feature's failing test.
 */
export type Fault = 'change' | 'target' | 'pins';

/** Decides whose fault a red is, by trying the same thing without the change. */
export class Blame {
  /** These checks ran to find that out. */
  readonly results: CheckResult[] = [];

  constructor(
    private readonly onTarget: CheckRun,
    private readonly pins: readonly Pin[],
    private readonly options: CheckOptions,
  ) {}

  /** Runs the check on the target, after the build steps that the red run had. */
  async forCheck(check: Check, buildSteps: readonly Check[] = []): Promise<{ fault: Fault; result: CheckResult }> {
    const { onTarget, options } = this;
    onTarget.addBuildSteps(buildSteps);
    const result = await onTarget.checkTwice(check);
    this.results.push(result);
    if (result.red === null) return { fault: 'change', result };
    const removals = this.pins.map(({ path }) => [path, null] as const);
    const tree = await editTree(options.context.repo.vault, onTarget.checkTarget.tree, removals);
    if (!isGateStage(check.stage) || tree === onTarget.checkTarget.tree) return { fault: 'target', result };
    const withoutPins = new CheckRun({ ...onTarget.checkTarget, tree }, options, onTarget.buildSteps);
    const again = await withoutPins.check({ ...check, needsTests: false });
    if (again.red === null) this.results.push(again);
    return { fault: again.red === null ? 'pins' : 'target', result };
  }

  /** Returns a failed setup or service that is this tree's fault. Any other error is thrown on, and pauses the daemon. */
  async forSetup(error: unknown, tree: string): Promise<SetupFailed> {
    if (!(error instanceof SetupFailed)) throw error;
    const { context } = this.options;
    const { checkTarget } = this.onTarget;
    await context.check.openForChecks(checkTarget, context);
    try {
      await context.check.openForChecks({ ...checkTarget, tree }, context);
    } catch (again) {
      if (again instanceof SetupFailed) return again;
      throw again;
    }
    // It works now, so the network or the machine was at fault.
    const retryAt = new Date().toISOString();
    throw new JobAborted({ type: 'trouble', reason: 'infrastructure', message: error.message, retryAt });
  }

  /** Lists the tests that the change rewrote in this run. A command that formats its own tests does so without it too. */
  async forRewrites(run: CheckRun, check: Check): Promise<string[]> {
    const { repo } = this.options.context;
    const touched = check.stage === 'static' ? [] : (run.executionOf(check)?.rewrote ?? []);
    if (touched.length === 0) return [];
    const tree = await withPins(repo, repo.vault, this.onTarget.checkTarget.tree, this.pins);
    const without = new CheckRun({ ...run.checkTarget, tree }, this.options, run.buildSteps);
    await without.check({ ...check, stage: 'verifier', needsTests: true });
    const usual = without.executionOf(check)?.rewrote ?? [];
    const suspect: string[] = [];
    for (const path of touched) {
      if (!usual.includes(path) && (await entryAt(repo.vault, tree, path))) suspect.push(path);
    }
    return suspect;
  }
}
