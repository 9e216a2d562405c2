import { runInNewContext } from 'node:vm';
import type { Verifier } from '../../core/schema/job.ts';
import { type Gates, type RedCode, Stage } from '../../core/schema/outcome.ts';
import type { TestReport } from '../../core/schema/test-report.ts';
import { oneLine, plain } from '../../core/text.ts';
import type { ShellResult } from '../../workspace/shell.ts';
import { whyNotGreen } from '../reports/green.ts';
import type { ObservedTests } from '../reports/run.ts';

/** Exit code 0 is not always enough, so a check also says what its command must show. */
export interface Check {
  stage: Stage;
  command: string;
  featureId: string;
  expect: string | null;
  /** A recognised runner must then have run tests. A gate need not, since its project may have none yet. */
  needsTests: boolean;
  /** The same command ran these tests at `prove`, and they must not go missing. */
  before: TestReport | null;
}

/** Several checks may share one run of a command. */
export interface Execution extends ShellResult {
  tests: ObservedTests | null;
  artifacts?: string[];
  /** These tests and runner settings were written while the command ran. */
  rewrote: string[];
  builds: boolean;
}

const EXPECT_TIMEOUT_MS = 5000;

export function gateChecks(gates: Gates, stage: keyof Gates, featureId: string): Check[] {
  return gates[stage].map((command) => ({ stage, command, featureId, expect: null, needsTests: false, before: null }));
}

export function allGateChecks(gates: Gates, featureId: string): Check[] {
  return (['static', 'integration', 'e2e'] as const).flatMap((stage) => gateChecks(gates, stage, featureId));
}

export function verifierCheck(
  verifier: Verifier,
  stage: 'verifier' | 'earlier',
  before: TestReport | null = null,
): Check {
  return { ...verifier, stage, needsTests: !verifier.gatesOnly, before };
}

export function isGateStage(stage: Stage): boolean {
  return stage !== 'verifier' && stage !== 'earlier';
}

/**
 * Tells whether a check may rely on what this gate leaves behind. A verifier first ran with only the static gates
 * before it.
 */
export function feeds(buildStep: Check, check: Check): boolean {
  if (buildStep.command === check.command) return false;
  const last = isGateStage(check.stage) ? check.stage : 'static';
  return Stage.options.indexOf(buildStep.stage) <= Stage.options.indexOf(last);
}

/** Says why the check is red, by a code and in words that follow its command. Returns null if it is green. */
export function whyRed(check: Check, execution: Execution): { code: RedCode; red: string } | null {
  if (execution.red !== null) return { code: execution.timedOut ? 'timeout' : 'exit_code', red: execution.red };
  const doubt = check.needsTests ? whyNotGreen(execution.tests, check.before, check.command) : null;
  if (doubt !== null)
    return { code: 'not_green', red: `exited with code 0, but that is not green: ${doubt.replace(/\.$/, '')}` };
  if (check.expect === null || matches(check.expect, plain(execution.output))) return null;
  return {
    code: 'missing_output',
    red: `exited with code 0, but its output lacks the expected /${oneLine(check.expect)}/`,
  };
}

/** The match has a time limit, since a pattern that backtracks without end would stop the whole daemon. */
function matches(pattern: string, output: string): boolean {
  try {
    return (
      runInNewContext('new RegExp(pattern, "m").test(output)', { pattern, output }, { timeout: EXPECT_TIMEOUT_MS }) ===
      true
    );
  } catch {
    return false;
  }
}
