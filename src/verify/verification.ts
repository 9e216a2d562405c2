import { greensOf } from '../core/machine/apply.ts';
import { failure } from '../core/machine/decide-attempt.ts';
import { redBaseline } from '../core/machine/decide-proof.ts';
import type { JobOf } from '../core/schema/job.ts';
import type { CheckResult, Edit, Failure, Green, Outcome } from '../core/schema/outcome.ts';
import { listed, oneLine } from '../core/text.ts';
import { entryAt } from '../git/trees.ts';
import type { JobContext } from '../workspace/context.ts';
import { SetupFailed } from '../workspace/provision.ts';
import { gateWithoutPins } from './checks/baseline.ts';
import { type Check, gateChecks, isGateStage, verifierCheck } from './checks/check.ts';
import { type CheckOptions, CheckRun } from './checks/check-run.ts';
import { redWithoutHidden, withoutHiddenOutput } from './checks/hidden.ts';
import { withPins } from './pins/apply.ts';
import { editOf, findGuarded, type Guarded } from './protected/guard.ts';
import { rewritesTests, whyTestsAreLost } from './protected/lost-tests.ts';

/** A gate is red on the target itself, which is nobody's attempt. */
class RedBaseline extends Error {
  constructor(readonly result: CheckResult) {
    super();
  }
}

/** Judges a candidate: every check on it, then again without its edits to guarded files. */
export async function verify(job: JobOf<'verify'>, context: JobContext): Promise<Outcome> {
  const { vault } = context.repo;
  const verification = new Verification(job, context, await vault.treeOf(job.candidate.base));
  try {
    const why = await verification.judge(await vault.treeOf(job.candidate.commit));
    const checks = why && verification.hasHidden ? verification.results.map(withoutHiddenOutput) : verification.results;
    return { type: 'verified', candidate: job.candidate, pins: job.pins, checks, failure: why };
  } catch (error) {
    if (error instanceof RedBaseline) return { type: 'trouble', reason: 'red_baseline', ...redBaseline(error.result) };
    throw error;
  }
}

class Verification {
  readonly results: CheckResult[] = [];
  readonly hasHidden: boolean;
  private readonly options: CheckOptions;
  private readonly onTarget: CheckRun;
  private readonly regressed = new Set<string>();

  constructor(
    private readonly job: JobOf<'verify'>,
    private readonly context: JobContext,
    targetTree: string,
  ) {
    this.hasHidden = job.pins.some(({ hidden }) => hidden);
    this.options = { ...job, context };
    // The target is tried only to learn whose fault a red is. A database may have gone down since its gates were green.
    const afresh = { ...this.options, greens: [] };
    this.onTarget = new CheckRun({ tree: targetTree, head: job.candidate.base, on: 'target', pinned: [] }, afresh);
  }

  async judge(tree: string): Promise<Failure | null> {
    await this.countTestsOnTarget();
    const onCandidate = this.runOn(tree, 'candidate');
    const why = await this.firstFailure(onCandidate, this.plan());
    if (why) return why;

    const guarded = await findGuarded(this.context.repo.vault, this.job, this.onTarget.site.tree, tree);
    const unguarded = this.runOn(guarded.tree, 'unguarded', guarded.onlyNewCases ? onCandidate.buildSteps : []);
    if (guarded.edits.length > 0) {
      const plan = this.plan().filter(({ stage }) => !guarded.onlyNewCases || stage === 'verifier');
      const needed = await this.firstFailure(unguarded, plan);
      if (needed) return neededEdits(guarded.edits, needed);
    }
    return this.lostTests([onCandidate, unguarded], guarded);
  }

  /** `prove` has counted each gate's tests, unless the target has moved or the gate is new. Lost tests show only beside that. */
  private async countTestsOnTarget(): Promise<void> {
    const gates = this.plan().filter(
      ({ stage, command }) => isGateStage(stage) && !this.job.redGates.includes(command),
    );
    if (gates.every((gate) => this.greenOnTarget(gate))) return;
    const run = new CheckRun(this.onTarget.site, this.options);
    for (const gate of gates) {
      const result = await run.checkTwice(gate);
      // A red is judged if the candidate has it too. The change may be what repairs it.
      if (result.red === null && !result.reused) this.results.push(result);
    }
  }

  private plan(): Check[] {
    const { gates, verifier, before, earlier } = this.job;
    // A gate that ran tests on the target must still run some.
    const gatesOf = (stage: 'static' | 'integration' | 'e2e'): Check[] =>
      gateChecks(gates, stage, verifier.featureId).map((gate) => ({
        ...gate,
        needsTests: this.passedOnTarget(gate) > 0,
      }));
    return [
      ...gatesOf('static'),
      verifierCheck(verifier, 'verifier', before),
      ...gatesOf('integration'),
      ...gatesOf('e2e'),
      ...earlier
        .filter(({ featureId }) => !this.regressed.has(featureId))
        .map((each) => verifierCheck(each, 'earlier')),
    ];
  }

  private runOn(tree: string, on: CheckResult['on'], buildSteps: Check[] = []): CheckRun {
    const { candidate, pins } = this.job;
    const site = {
      tree,
      on,
      head: candidate.commit,
      hasHiddenPins: this.hasHidden,
      pinned: pins.map(({ path }) => path),
    };
    return new CheckRun(site, this.options, buildSteps);
  }

  private async firstFailure(run: CheckRun, plan: Check[]): Promise<Failure | null> {
    try {
      for (const check of plan) {
        const why = await this.failureOf(run, check);
        if (why) return why;
      }
      return null;
    } catch (error) {
      if (!(error instanceof SetupFailed)) throw error;
      // If the target cannot be set up either, this throws too, and the daemon pauses.
      await this.context.check.open(this.onTarget.site, this.context);
      const { provision } = this.context.check;
      const keys = [
        await provision.computeKey(run.site.tree, this.context),
        await provision.computeKey(this.onTarget.site.tree, this.context),
      ];
      if (keys[0] === keys[1]) throw error;
      return failure('setup', `${error.message} It works without this change.`, this.hasHidden ? '' : error.output);
    }
  }

  private async failureOf(run: CheckRun, check: Check): Promise<Failure | null> {
    const { command, featureId } = this.job.verifier;
    const isOwn = check.command === command && check.featureId === featureId;
    const result = isOwn ? await run.check(check) : await run.checkTwice(check);
    const rewrote = result.red === null && !result.reused ? await this.rewrittenByTheChange(run, check) : [];
    if (rewrote.length > 0) result.red = `passed, but the code under test rewrote ${listed(rewrote)} while it ran`;
    this.results.push(result);
    if (result.red === null || (!isOwn && (await this.isRedOnTarget(run, check)))) return null;

    const told =
      this.hasHidden && rewrote.length === 0
        ? await redWithoutHidden({ run, check, result }, this.job.pins, this.onTarget.site, this.options)
        : result;
    const output = this.hasHidden && rewrote.length > 0 ? '' : told.output;
    return failure('red', `${describe(check)} \`${oneLine(check.command)}\` ${told.red}.`, output);
  }

  /** An earlier verifier that is red there too has regressed, and a gate pauses the daemon. */
  private async isRedOnTarget(run: CheckRun, check: Check): Promise<boolean> {
    const mustTurnGreen = isGateStage(check.stage) && this.job.redGates.includes(check.command);
    if (run.site.on !== 'candidate' || mustTurnGreen) return false;
    this.onTarget.addBuildSteps(run.buildSteps);
    const result = await this.onTarget.checkTwice(check);
    if (result.red !== null && isGateStage(check.stage)) {
      if ((await gateWithoutPins(this.onTarget, check, this.job.pins, this.options))?.red === null) return false;
      throw new RedBaseline(result);
    }
    this.results.push(result);
    if (result.red !== null) this.regressed.add(check.featureId);
    return result.red !== null;
  }

  /** A command that formats or touches its own tests does so without the change too. That is not the Worker's doing. */
  private async rewrittenByTheChange(run: CheckRun, check: Check): Promise<string[]> {
    const { repo } = this.context;
    const touched = check.stage === 'static' ? [] : (run.executionOf(check)?.rewrote ?? []);
    if (touched.length === 0) return [];
    const tree = await withPins(repo, repo.vault, this.onTarget.site.tree, this.job.pins);
    const without = new CheckRun({ ...run.site, tree }, this.options, run.buildSteps);
    await without.check({ ...check, stage: 'verifier', needsTests: true });
    const usual = without.executionOf(check)?.rewrote ?? [];
    const suspect: string[] = [];
    for (const path of touched) {
      if (!usual.includes(path) && (await entryAt(repo.vault, tree, path))) suspect.push(path);
    }
    return suspect;
  }

  /** A person who has allowed or approved edits, or replaced a test file, may have meant tests to go. */
  private async lostTests(runs: CheckRun[], { changes, edits }: Guarded): Promise<Failure | null> {
    const { guard, pins, before } = this.job;
    if (guard.allow.length > 0 || guard.approved.length > 0) return null;
    const { repo } = this.context;
    const target = this.onTarget.site.tree;
    if (await rewritesTests(repo.vault, target, pins)) return null;
    // Unless the pins bring tests, what failed at `prove` were old ones, run in another setting.
    const proof = (await withPins(repo, repo.vault, target, pins)) === target ? null : before;
    for (const gate of this.plan().filter(({ stage }) => isGateStage(stage))) {
      // The last run of the gate is the one without guarded edits, if there was one.
      const last = runs.flatMap((run) => run.executionOf(gate) ?? []).at(-1);
      const why = last ? whyTestsAreLost(last.tests?.runs ?? [], this.passedOnTarget(gate), proof) : null;
      if (why === null) continue;
      // Or it would be remembered as green, and the same change would pass next time.
      for (const result of this.results) {
        if (result.command === gate.command && result.on !== 'target') result.red = why;
      }
      const message = `${describe(gate)} \`${oneLine(gate.command)}\` ${why}.`;
      return { ...failure('guarded', message), edits: edits.length > 0 ? edits : changes.map(editOf) };
    }
    return null;
  }

  private passedOnTarget(gate: Check): number {
    return this.greenOnTarget(gate)?.testsPassed ?? 0;
  }

  private greenOnTarget({ command }: Check): Green | undefined {
    const { tree } = this.onTarget.site;
    const greens = [...this.job.greens, ...greensOf(this.results)];
    return greens.find((green) => green.tree === tree && green.command === command);
  }
}

function neededEdits(edits: Edit[], { message, output }: Failure): Failure {
  const paths = listed(edits.map(({ path }) => path));
  return {
    cause: 'guarded',
    message: `The checks pass only with its edits to guarded files (${paths}). Without them: ${message}`,
    output,
    edits,
  };
}

function describe({ stage, featureId }: Check): string {
  if (stage === 'verifier') return 'The verifier';
  return stage === 'earlier' ? `It breaks the earlier feature ${featureId}: its verifier` : `The ${stage} gate`;
}
