import type { CheckResult, Failure } from '../../core/schema/outcome.ts';
import type { Episode, PastJob } from './episodes.ts';

/** Null where no such check ran. */
export interface Checks {
  buildPassed: boolean | null;
  lintPassed: boolean | null;
  testsPassed: boolean | null;
}

/** The team file has one stage for both, so a static gate is lint by its words, and otherwise a build. */
const LINT = /lint|biome|prettier|ruff|flake8|black|clippy|rubocop|fmt|format|shellcheck|\bvet\b/i;

const CAUSES: Record<Failure['cause'], string> = {
  no_change: 'no change',
  agent: 'the agent gave up or timed out',
  red: 'a red check',
  guarded: 'needed guarded edits',
  scope: 'out of scope',
  symlink: 'symlink',
  submodule: 'submodule',
  setup: 'setup',
  conflict: 'conflict',
  review: 'review',
};

const STAGES: Record<CheckResult['stage'], string> = {
  static: 'static gate',
  verifier: 'verifier',
  integration: 'integration gate',
  e2e: 'e2e gate',
  earlier: 'an earlier feature',
};

/** From the last change that was checked. */
export function checksOf({ jobs, failures }: Episode): Checks {
  const outcome = jobs.findLast((job) => job.outcome?.type === 'verified' && job.attempt !== null)?.outcome;
  if (outcome?.type !== 'verified') {
    // With nothing changed, the verifier is as red as it was before the work.
    const stillRed = failures.at(-1)?.cause === 'no_change' && jobs.some(provedRed);
    return { buildPassed: null, lintPassed: null, testsPassed: stillRed ? false : null };
  }
  const checks = ownChecks(outcome.checks);
  const passed = (wanted: (check: CheckResult) => boolean): boolean | null => {
    const ran = checks.filter(wanted);
    return ran.length === 0 ? null : ran.every(({ red }) => red === null);
  };
  return {
    buildPassed: passed(({ stage, command }) => stage === 'static' && !LINT.test(command)),
    lintPassed: passed(({ stage, command }) => stage === 'static' && LINT.test(command)),
    testsPassed: passed(({ stage }) => stage !== 'static'),
  };
}

/** Where each failed attempt failed, in a few words. */
export function failurePlaces({ jobs, failures }: Episode): string[] {
  const redStages = jobs.flatMap(({ outcome }) => {
    if (outcome?.type !== 'verified' || outcome.failure?.cause !== 'red') return [];
    return [ownChecks(outcome.checks).findLast(({ red }) => red !== null)?.stage];
  });
  return failures.map(({ cause }) => {
    const stage = cause === 'red' ? redStages.shift() : undefined;
    return stage ? STAGES[stage] : CAUSES[cause];
  });
}

/** What is red on the target too says nothing about the change. */
function ownChecks(checks: readonly CheckResult[]): CheckResult[] {
  const redBefore = new Set(checks.filter(({ on, red }) => on === 'target' && red).map(({ command }) => command));
  return checks.filter(({ on, command }) => on !== 'target' && !redBefore.has(command));
}

function provedRed({ outcome }: PastJob): boolean {
  return outcome?.type === 'proved' && outcome.checks.some(({ stage, red }) => stage === 'verifier' && red !== null);
}
