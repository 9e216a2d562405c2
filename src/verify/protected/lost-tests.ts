import type { Pin } from '../../core/schema/feature.ts';
import type { TestReport } from '../../core/schema/test-report.ts';
import { count } from '../../core/text.ts';
import type { Objects } from '../../git/objects.ts';
import { entryAt, textOf } from '../../git/trees.ts';
import type { ObservedTests } from '../reports/run.ts';
import { onlyAddsCases } from './new-cases.ts';

/**
 * Why a green gate has lost tests since the target, in words that follow its command, or null. The code under test can
 * skip or cut off old tests without touching their files. The feature's own tests must not make up the number.
 */
export function whyTestsAreLost(
  runs: ObservedTests['runs'],
  passedOnTarget: number,
  proof: TestReport | null,
): string | null {
  const own = new Set(proof?.byRunner.flatMap(({ failures }) => failures.map(({ key }) => key)));
  const passes = runs.flatMap(({ tests }) => tests).filter(({ outcome }) => outcome === 'passed');
  const gained = new Set(passes.map(({ key }) => key).filter((key) => own.has(key))).size;
  const old = runs.reduce((sum, { passed }) => sum + passed, 0) - gained;
  if (old >= passedOnTarget) return null;
  return `passes ${count(old, 'older test')} with this change and ${passedOnTarget} without it: tests were removed or skipped`;
}

/** Whether a pin does more to a file of the target than add cases. */
export async function rewritesTests(objects: Objects, target: string, pins: readonly Pin[]): Promise<boolean> {
  for (const { path, mode, blob } of pins) {
    const older = await entryAt(objects, target, path);
    if (!older || older.id === blob) continue;
    if (!(await onlyAddsCases(path, await textOf(objects, older), await textOf(objects, { mode, id: blob }))))
      return true;
  }
  return false;
}
