import { memoized } from '../../core/lists.ts';
import type { ProjectFiles } from '../../team/detect/files.ts';
import type { Runner } from '../reports/run.ts';
import { type Call, readCall, standsFor } from './call.ts';
import { listScriptSteps, listSteps, type Step } from './steps.ts';

/** Compares how the commands of one tree run their tests. */
export class Commands {
  private readonly steps = new Map<string, Promise<Step[]>>();

  constructor(private readonly files: ProjectFiles) {}

  /** Only a verifier that plainly calls one runner can have another command stand for it. */
  async callsOneRunner(verifier: string): Promise<boolean> {
    return (await this.readVerifier(verifier)) !== null;
  }

  /**
   * Tells whether `suite` does all that the verifier does and with the same settings, apart from the choice of tests.
   * `reported` has the runner of each run that the suite reported.
   */
  async runsAlike(suite: string, verifier: string, reported: readonly Runner[] = []): Promise<boolean> {
    const own = await this.readVerifier(verifier);
    if (!own) return false;
    const steps = await this.listStepsFor(suite, own.folder);
    const done = new Set(steps.map(describeStep));
    const shown = steps.flatMap((step) => readCall(step) ?? []).filter(({ runner }) => runner === own.call.runner);
    const isForEach = (await this.listSteps(suite)).some(({ inEachPackage }) => inEachPackage);
    // A further run came from a step that could not be opened, so its settings are unknown.
    if (!isForEach && reported.filter((runner) => runner === own.call.runner).length > shown.length) return false;
    // A report does not say which call it came from, so each that could have run these tests has to be alike.
    const calls = shown.filter((call) => !areApart(call.folder, own.call.folder));
    return (
      calls.length > 0 && calls.every((call) => standsFor(call, own.call)) && own.others.every((each) => done.has(each))
    );
  }

  private async readVerifier(command: string): Promise<{ call: Call; folder: string; others: string[] } | null> {
    const steps = await this.listSteps(command);
    const [first, second] = steps.flatMap((step) => {
      const call = readCall(step);
      return call ? { call, step } : [];
    });
    if (!first || second || !steps.every(({ isPlain, inEachPackage }) => isPlain && !inEachPackage)) return null;
    const others = steps.filter((step) => step !== first.step).map(describeStep);
    return { call: first.call, folder: first.step.folder, others };
  }

  /** If a command for a whole workspace ran a package's tests, it did so through that package's script. */
  private async listStepsFor(command: string, folder: string): Promise<Step[]> {
    const steps: Step[] = [];
    for (const step of await this.listSteps(command)) {
      const { inEachPackage, ...outer } = step;
      const opened = inEachPackage && (await listScriptSteps(this.files, inEachPackage, { ...outer, folder }));
      steps.push(...(opened ?? [step]));
    }
    return steps;
  }

  private listSteps(command: string): Promise<Step[]> {
    return memoized(this.steps, command, () => listSteps(this.files, command));
  }
}

function describeStep({ folder, words }: Step): string {
  return JSON.stringify([folder, words]);
}

function areApart(a: string | null, b: string | null): boolean {
  if (a === null || b === null || a === '.' || b === '.') return false;
  return !`${a}/`.startsWith(`${b}/`) && !`${b}/`.startsWith(`${a}/`);
}
