import { greensOf } from '../core/machine/apply.ts';
import { failure } from '../core/machine/decide-attempt.ts';
import type { JobOf, Variant } from '../core/schema/job.ts';
import type { CheckResult, Failure } from '../core/schema/outcome.ts';
import { listed, oneLine } from '../core/text.ts';
import type { JobContext } from '../workspace/context.ts';
import { Blame } from './blame.ts';
import { allGateChecks, type Check, isGateStage, verifierCheck, whyRed } from './checks/check.ts';
import { type CheckOptions, CheckRun } from './checks/check-run.ts';
import { redWithoutHidden } from './checks/hidden.ts';
import { EarlierVerifiers } from './earlier.ts';

/** A gate is red on the target itself, which is nobody's attempt. */
export class RedBaseline extends Error {
  constructor(readonly result: CheckResult) {
    super();
  }
}

/** Runs a feature's checks on its candidate and on variants of it, and keeps their results. */
export class CandidateChecks {
  readonly options: CheckOptions;
  readonly hasHidden: boolean;
  readonly results: CheckResult[];
  /** Only hidden checks failed on the candidate, with this output. */
  heldOutOutput: string | undefined;
  readonly earlier: EarlierVerifiers;
  /** This many earlier verifiers had no need to run on the candidate. */
  earlierCovered = 0;
  private readonly onTarget: CheckRun;
  private readonly blame: Blame;
  private readonly regressed = new Set<string>();

  constructor(
    readonly job: JobOf<'verify'>,
    readonly context: JobContext,
    readonly targetTree: string,
  ) {
    this.hasHidden = job.pins.some(({ hidden }) => hidden);
    this.options = { ...job, context };
    this.earlier = new EarlierVerifiers(job, context.repo.vault);
    // The target is tried only to learn whose fault a red is. A database may have gone down since its gates were green.
    const afresh = { ...this.options, greens: [] };
    this.onTarget = new CheckRun({ tree: targetTree, head: job.candidate.base, on: 'target', pinned: [] }, afresh);
    this.blame = new Blame(this.onTarget, job.pins, afresh);
    this.results = this.blame.results;
  }

  /** `prove` has counted each gate's tests, unless the target has moved or the gate is new. Lost tests show only beside that. */
  async countTestsOnTarget(): Promise<void> {
    const gates = this.gates().filter(({ command }) => this.mustPassOnTarget(command));
    if (gates.every((gate) => this.passedOnTarget(gate) !== undefined)) return;
    const run = new CheckRun(this.onTarget.checkTarget, this.options);
    for (const gate of gates) {
      const result = await run.checkTwice(gate);
      // A red is judged if the candidate has it too. The change may be what repairs it.
      if (result.red === null && !result.reused) this.results.push(result);
    }
  }

  /** Returns null where the gate's runner is not known, and undefined where the gate was not green. */
  passedOnTarget({ command }: Check): number | null | undefined {
    const greens = [...this.job.greens, ...greensOf(this.results)];
    return greens.find((green) => green.tree === this.targetTree && green.command === command)?.testsPassed;
  }

  /** A gate that ran tests on the target must still run some. */
  gates(): Check[] {
    const gates = allGateChecks(this.job.gates, this.job.verifier.featureId);
    return gates.map((gate) => ({ ...gate, needsTests: Boolean(this.passedOnTarget(gate)) }));
  }

  /** Orders the checks so that the cheap static gates and the feature's own verifier can fail first. */
  plan({ superseded }: Pick<Variant, 'superseded'>): Check[] {
    const { verifier, before, earlier } = this.job;
    const gates = this.gates();
    const standing = earlier.filter(
      ({ featureId }) => !this.regressed.has(featureId) && !superseded.includes(featureId),
    );
    return [
      ...gates.filter(({ stage }) => stage === 'static'),
      ...(verifier.gatesOnly ? [] : [verifierCheck(verifier, 'verifier', before)]),
      ...gates.filter(({ stage }) => stage !== 'static'),
      ...standing.map((each) => verifierCheck(each, 'earlier')),
    ];
  }

  runOn(tree: string, on: CheckResult['on'], buildSteps: readonly Check[] = []): CheckRun {
    const { candidate, pins } = this.job;
    const checkTarget = {
      tree,
      on,
      head: candidate.commit,
      hasHiddenPins: this.hasHidden,
      pinned: pins.map(({ path }) => path),
    };
    const greens = this.options.greens.filter(({ testsPassed }) => !(testsPassed && this.earlier.needFreshSuite));
    return new CheckRun(checkTarget, { ...this.options, greens }, buildSteps);
  }

  /** Runs the checks up to the first red that is the change's fault, and that `counts`. */
  async firstFailure(run: CheckRun, plan: Check[], counts = (_result: CheckResult) => true): Promise<Failure | null> {
    try {
      for (const check of plan) {
        if (check.stage === 'earlier' && (await this.isCovered(run, check))) {
          if (run.checkTarget.on === 'candidate') this.earlierCovered++;
          continue;
        }
        const result = await this.runCheck(run, check);
        if (result.red === null || !counts(result) || (await this.isExcused(run, check))) continue;
        return await this.explain(run, check, result);
      }
      return null;
    } catch (error) {
      const { message, output } = await this.blame.forSetup(error, run.checkTarget.tree);
      return failure('setup', `${message} It works without this change.`, this.hasHidden ? '' : output);
    }
  }

  /** The verifier's tests have just passed here, or its very command has. */
  private async isCovered(run: CheckRun, check: Check): Promise<boolean> {
    const execution = run.executionOf(check);
    if (!execution) return this.earlier.isCovered(run, check);
    return whyRed(check, execution) === null && !(await run.dependsOnFeatureId(check));
  }

  private mustPassOnTarget(gate: string): boolean {
    return !this.job.redGates.includes(gate) && !this.job.newGates.includes(gate);
  }

  private isOwn({ command, featureId }: Check): boolean {
    return (
      command === this.job.verifier.command && featureId === this.job.verifier.featureId && !this.job.verifier.gatesOnly
    );
  }

  private async runCheck(run: CheckRun, check: Check): Promise<CheckResult> {
    const result = this.isOwn(check) ? await run.check(check) : await run.checkTwice(check);
    const rewrote = result.red === null && !result.reused ? await this.blame.forRewrites(run, check) : [];
    if (rewrote.length > 0) {
      Object.assign(result, {
        code: 'rewrote_tests',
        red: `passed, but the code under test rewrote ${listed(rewrote)} while it ran`,
      });
    }
    this.results.push(result);
    return result;
  }

  /** An earlier verifier that is red on the target too has regressed, and a gate pauses the daemon. */
  private async isExcused(run: CheckRun, check: Check): Promise<boolean> {
    const isGate = isGateStage(check.stage);
    if (this.isOwn(check) || run.checkTarget.on !== 'candidate' || (isGate && !this.mustPassOnTarget(check.command)))
      return false;
    const { fault, result } = await this.blame.forCheck(check, run.buildSteps);
    if (fault !== 'target') return false;
    if (isGate) throw new RedBaseline(result);
    this.regressed.add(check.featureId);
    return true;
  }

  private async explain(run: CheckRun, check: Check, result: CheckResult): Promise<Failure> {
    const mayQuoteHidden =
      this.hasHidden && (run.checkTarget.on === 'candidate' || run.checkTarget.tree === this.job.withoutWorkers.tree);
    const told =
      mayQuoteHidden && result.code !== 'rewrote_tests'
        ? await redWithoutHidden({ run, check, result }, this.job.pins, this.onTarget.checkTarget, this.options)
        : { red: result.red, output: this.hasHidden ? '' : result.output, onlyHidden: undefined };
    if (told.onlyHidden && run.checkTarget.on === 'candidate') this.heldOutOutput = result.output;
    const message = `${describe(check)} \`${oneLine(check.command)}\` ${told.red}.`;
    return {
      ...failure('red', message, told.output),
      code: told.onlyHidden ? 'hidden_check' : result.code,
      stage: check.stage,
    };
  }
}

export function describe({ stage, featureId }: Check): string {
  if (stage === 'verifier') return 'The verifier';
  return stage === 'earlier' ? `It breaks the earlier feature ${featureId}: its verifier` : `The ${stage} gate`;
}
