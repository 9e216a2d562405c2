import type { TestReport } from '../core/test-report.ts';
import { count } from '../core/text.ts';
import type { ObservedTests } from './runners/index.ts';

/**
 * Why a green gate has lost tests since the target, in words that follow its command, or null. The code under test can
 * skip or cut off old tests without touching their files. The feature's own tests must not make up the number.
 */
export function whyTestsAreLost(now: ObservedTests, passedOnTarget: number, proof: TestReport | null): string | null {
  const own = new Set(proof?.byRunner.flatMap(({ failures }) => failures.map(({ key }) => key)));
  const passes = now.runs.flatMap(({ tests }) => tests).filter(({ outcome }) => outcome === 'passed');
  const gained = new Set(passes.map(({ key }) => key).filter((key) => own.has(key))).size;
  const old = now.runs.reduce((sum, { passed }) => sum + passed, 0) - gained;
  if (old >= passedOnTarget) return null;
  return `passes ${count(old, 'older test')} with this change and ${passedOnTarget} without it: tests were removed or skipped`;
}
