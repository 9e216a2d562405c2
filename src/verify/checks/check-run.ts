import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { CheckResult, Green } from '../../core/schema/outcome.ts';
import { excerpt, plain } from '../../core/text.ts';
import { isByProduct } from '../../files/path-kinds.ts';
import { entryAt } from '../../git/trees.ts';
import type { JobContext } from '../../workspace/context.ts';
import { runShell } from '../../workspace/shell.ts';
import type { Start } from '../../workspace/workspace.ts';
import { isAutoLoaded } from '../classify.ts';
import { startCapture } from '../reports/capture.ts';
import { describeFailures } from '../reports/failures.ts';
import { reportOf } from '../reports/report.ts';
import { type Check, type Execution, feeds, isGateStage, whyRed } from './check.ts';
import { readsFeatureId } from './feature-id.ts';
import { listCheckFiles, watchFiles } from './tamper.ts';

export interface CheckTarget extends Start {
  on: CheckResult['on'];
  /** A check must not write these files, any more than the tree's tests. */
  pinned: string[];
}

export interface CheckOptions {
  context: JobContext;
  greens: Green[];
  timeoutSeconds: number;
}

const OUTPUT_KEPT = { red: 6000, green: 1500, earlier: 300 };
const SANDBOX_HINT = ' after the sandbox refused a write (workspace.writable can allow it)';
/** Nobody can tell what a program or a script from outside the tree reads. */
const RUNS_FROM_OUTSIDE = /(^|[;&|] *)(((ba)?sh|node|python3?) +)?["']?(\/|~|\$\{?\w)/;

/**
 * Runs checks on one tree, from a clean start. Tracked files are restored before each command, while untracked output
 * lasts, so that a build can feed a later check. Several runs may take turns in the clone: each starts afresh when it
 * gets it back.
 */
export class CheckRun {
  /** Later commands may depend on what these leave behind, so they run again after a fresh start. */
  readonly buildSteps: Check[];
  private readonly executions = new Map<string, { featureId: string; execution: Execution }>();
  /** These commands have run since the last fresh start, so their output is still there. */
  private readonly ran = new Set<string>();
  private readsFeatureId: boolean | null = null;

  constructor(
    readonly checkTarget: CheckTarget,
    private readonly options: CheckOptions,
    buildSteps: readonly Check[] = [],
  ) {
    this.buildSteps = [...buildSteps];
  }

  /** A gate that is remembered as green on this tree does not run. Nor does a command that already has. */
  async check(check: Check): Promise<CheckResult> {
    const earlier = this.executions.get(check.command);
    if (earlier && (earlier.featureId === check.featureId || !(await this.dependsOnFeatureId(check)))) {
      return { ...this.resultOf(check, earlier.execution), reused: true };
    }
    const green = this.options.greens.find(
      ({ tree, command }) => tree === this.checkTarget.tree && command === check.command,
    );
    if (!green || (check.needsTests && !isGateStage(check.stage))) return this.execute(check);
    if (green.builds) this.addBuildSteps([check]);
    const execution = {
      exitCode: 0,
      red: null,
      output: '',
      durationMs: 0,
      tests: null,
      rewrote: [],
      builds: green.builds,
    };
    return { ...this.resultOf({ ...check, needsTests: false }, execution), reused: true };
  }

  /**
   * A red runs once more from a clean start, so that a flaky gate costs no attempt. A feature's own verifier gets no
   * second run.
   */
  async checkTwice(check: Check): Promise<CheckResult> {
    const first = await this.check(check);
    if (first.red === null || first.reused) return first;
    this.options.context.check.holder = null;
    const second = await this.execute(check);
    return { ...second, flaky: second.red === null };
  }

  addBuildSteps(checks: readonly Check[]): void {
    const known = new Set(this.buildSteps.map(({ command }) => command));
    this.buildSteps.push(...checks.filter(({ command }) => !known.has(command)));
  }

  /** Counts the tests that a command passed on this tree, in this run or in one that is remembered. */
  passedBy({ command }: Check): number | null {
    const execution = this.executions.get(command)?.execution;
    if (execution) return execution.tests && reportOf(execution.tests).passed;
    const green = this.options.greens.find((each) => each.tree === this.checkTarget.tree && each.command === command);
    return green?.testsPassed ?? null;
  }

  executionOf({ command }: Check): Execution | undefined {
    return this.executions.get(command)?.execution;
  }

  private async execute(check: Check): Promise<CheckResult> {
    const { context } = this.options;
    if (context.check.holder !== this) {
      await context.check.openForChecks(this.checkTarget, context);
      context.check.holder = this;
      this.ran.clear();
    }
    for (const buildStep of this.buildSteps.filter((each) => feeds(each, check))) {
      if (!this.ran.has(buildStep.command)) await this.runCommand(buildStep);
    }
    const execution = await this.runCommand(check);
    if (execution.builds && execution.red === null) this.addBuildSteps([check]);
    this.executions.set(check.command, { featureId: check.featureId, execution });
    const result = this.resultOf(check, execution);
    context.log.report({ type: 'checked', command: check.command, red: result.red, durationMs: result.durationMs });
    return result;
  }

  private async runCommand({ stage, command, featureId }: Check): Promise<Execution> {
    const { context, timeoutSeconds } = this.options;
    const { folder } = context.check;
    const before = this.ran.size > 0 ? await this.tidy() : new Set<string>();
    this.ran.add(command);
    const rewritten = watchFiles(folder, [
      ...this.checkTarget.pinned,
      ...(await listCheckFiles(context.repo.vault, this.checkTarget.tree)),
    ]);
    const spawnOptions = context.check.spawnOptions(
      context,
      this.checkTarget.hasHiddenPins ? [context.repo.vaultDir] : [],
      'check',
    );
    const activated = context.check.provision.activated(spawnOptions.env);
    const capture = await startCapture(folder, command, activated, context.team.verify.report);
    const env = { ...capture.env, CI: 'true', CTXD_FEATURE_ID: featureId };
    context.log.report({ type: 'check', stage, command });
    try {
      const result = await runShell(command, { ...spawnOptions, env }, timeoutSeconds, (activity) =>
        context.log.report(activity),
      );
      const builds = isGateStage(stage) && (await this.mayHaveBuilt(before));
      const wasRefused = result.red !== null && context.sandboxed && /read-only file system/i.test(result.output);
      return {
        ...result,
        red: wasRefused ? `${result.red}${SANDBOX_HINT}` : result.red,
        tests: capture.readTests(result.output),
        artifacts: context.log.keepArtifacts?.(capture.listArtifacts()),
        rewrote: rewritten(),
        builds,
      };
    } finally {
      await capture.remove();
    }
  }

  /** A build into the cache or the setup's output leaves no new file, and none at all when it is up to date. */
  private async mayHaveBuilt(before: ReadonlySet<string>): Promise<boolean> {
    const { check, team } = this.options.context;
    if (await check.mayKeepBuild(team.workspace)) return true;
    return (await this.leftovers()).some((path) => !before.has(path) && !isByProduct(path));
  }

  /** Undoes what one command could do to the next: changed tracked files, and settings planted beside them. */
  private async tidy(): Promise<Set<string>> {
    const { check, repo } = this.options.context;
    await check.restore(this.checkTarget.tree);
    const left = await this.leftovers();
    for (const path of left.filter(isAutoLoaded)) {
      const folder = dirname(path.replace('.cargo/', ''));
      const isBesideTracked = folder === '.' || (await entryAt(repo.vault, this.checkTarget.tree, folder));
      if (isBesideTracked) rmSync(join(check.folder, path), { force: true });
    }
    return new Set(left);
  }

  private leftovers(): Promise<string[]> {
    return this.options.context.check.leftovers();
  }

  /** One command may serve many features by reading their id, and must then run for each. */
  async dependsOnFeatureId({ command }: Check): Promise<boolean> {
    this.readsFeatureId ??= await readsFeatureId(this.options.context.repo.vault, this.checkTarget.tree);
    return this.readsFeatureId || command.includes('CTXD_FEATURE_ID') || RUNS_FROM_OUTSIDE.test(command);
  }

  private resultOf(check: Check, execution: Execution): CheckResult {
    const { stage, command, featureId } = check;
    const { exitCode, durationMs, builds, tests } = execution;
    const relative = (text: string): string => text.replaceAll(`${this.options.context.check.folder}/`, '');
    const why = whyRed(check, execution);
    const red = why && relative(why.red);
    const kept = red === null ? OUTPUT_KEPT[stage === 'earlier' ? 'earlier' : 'green'] : OUTPUT_KEPT.red;
    const shown = red === null ? excerpt(execution.output, kept) : describeFailures(tests, execution.output, kept);
    const output = relative(plain(shown));
    const { tree, on } = this.checkTarget;
    const report = tests && reportOf(tests);
    return {
      stage,
      command,
      featureId,
      tree,
      on,
      exitCode,
      red,
      code: why?.code,
      durationMs,
      output,
      tests: report,
      ...(execution.artifacts?.length ? { artifacts: execution.artifacts } : {}),
      flaky: false,
      reused: false,
      builds,
    };
  }
}
