import type { Entry } from '../schema/events.ts';
import type { CheckResult, Finding, Outcome, OutcomeOf } from '../schema/outcome.ts';
import type { ChangedFile, ProtectedEdit, Strength } from '../schema/tests.ts';

/** A receipt shows the evidence on which a feature passed. */
export interface Receipt {
  commit: string;
  at: string;
  /** The verifier is red before any work, except for a refactor or a feature that was already there. */
  redBefore: boolean;
  before: CheckResult | null;
  checks: CheckResult[];
  /** This many earlier verifiers are not among the checks, because those had just passed all their tests. */
  earlierCovered: number;
  pins: { path: string; digest: string; hidden: boolean }[];
  review: { skipped: string | null; agent: string | null; sessionIds: string[]; findings: Finding[] };
  /** A chore has no test of its own, and only the gates verified it. */
  ownTest: boolean;
  files: ChangedFile[];
  protectedEdits: (Pick<ProtectedEdit, 'path' | 'kind' | 'by' | 'needed'> & {
    outcome: 'confirmed' | 'approved' | 'left_out';
  })[];
  /** It is measured only for a test that the Planner wrote. */
  strength: Strength | null;
  /** The checks left these files in CTXD_ARTIFACTS. They are removed with the logs. */
  artifacts: string[];
  /** ctxd understood no runner in these commands, so only their exit codes were judged. */
  exitCodeOnly: string[];
}

/** From one feature's entries. Null if it has never passed. */
export function receiptOf(
  history: readonly Entry[],
  artifactsFolder = (jobId: string): string => `${jobId}.artifacts`,
): Receipt | null {
  const latest = history.findLast((entry) => entry.type === 'feature_passed');
  if (!latest) return null;
  // Passing again on the same commit, after a regression, does not replace the evidence that it landed on.
  const passed = history.find((entry) => entry.type === 'feature_passed' && entry.commit === latest.commit) ?? latest;
  const earlier = history.filter(({ seq }) => seq <= passed.seq);
  const verified = lastOutcome(earlier, 'verified');
  const landed = verified?.candidate.commit === latest.commit ? verified : undefined;
  const proof = lastOutcome(earlier, 'proved')?.checks ?? [];
  const before = proof.find(({ stage }) => stage === 'verifier') ?? null;
  const rechecks = lastOutcome(earlier, 'rechecked')?.results.map(({ check }) => check) ?? [];
  const last = earlier.at(-2);
  const passedAtProve = last?.type === 'job_finished' && last.outcome.type === 'proved';
  const onTip = passedAtProve ? (before ? [before] : proof) : rechecks;
  const spec = earlier.findLast((entry) => entry.type === 'feature_added' || entry.type === 'feature_edited')?.spec;
  const tests = earlier
    .flatMap((entry): { verification: string | null }[] => {
      if (entry.type === 'feature_added' || entry.type === 'feature_edited') return [entry.spec];
      return entry.type === 'job_finished' && entry.outcome.type === 'specified' ? [entry.outcome] : [];
    })
    .at(-1);
  const checks = landed?.checks ?? onTip.filter(({ featureId }) => featureId === latest.featureId);
  const source = landed ? 'verified' : passedAtProve ? 'proved' : 'rechecked';
  const job = earlier.findLast((entry) => entry.type === 'job_finished' && entry.outcome.type === source);
  const folder = artifactsFolder(job?.type === 'job_finished' ? job.jobId : '');
  // A gate that is only remembered as green has no output to read.
  const unread = checks.filter(
    ({ stage, tests, reused }) =>
      !tests && (stage === 'verifier' || (!reused && (stage === 'integration' || stage === 'e2e'))),
  );
  return {
    commit: latest.commit,
    at: passed.at,
    redBefore: Boolean(before?.red),
    before,
    checks,
    earlierCovered: landed?.earlierCovered ?? 0,
    pins: (verified?.pins ?? spec?.pins ?? []).map(({ path, digest, hidden }) => ({ path, digest, hidden })),
    review: reviewOf(earlier),
    ownTest: (tests?.verification ?? null) !== null,
    files: (landed?.files ?? []).map(({ path, status }) => ({ path, status })),
    protectedEdits: (landed?.protectedEdits ?? []).map(({ path, kind, by, needed, status }) => ({
      path,
      kind,
      by,
      needed,
      outcome: status === 'open' ? 'confirmed' : status,
    })),
    strength: landed?.strength ?? null,
    artifacts: [...new Set(checks.flatMap(({ artifacts = [] }) => artifacts))].map((name) => `${folder}/${name}`),
    exitCodeOnly: [...new Set(unread.map(({ command }) => command))],
  };
}

export function lastOutcome<Type extends Outcome['type']>(
  entries: readonly Entry[],
  type: Type,
): OutcomeOf<Type> | undefined {
  const entry = entries.findLast((each) => each.type === 'job_finished' && each.outcome.type === type);
  return entry?.type === 'job_finished' ? (entry.outcome as OutcomeOf<Type>) : undefined;
}

function reviewOf(entries: readonly Entry[]): Receipt['review'] {
  const last = entries.findLast(
    (entry) => entry.type === 'review_skipped' || (entry.type === 'job_finished' && entry.outcome.type === 'reviewed'),
  );
  if (last?.type === 'job_finished' && last.outcome.type === 'reviewed') {
    const { sessionIds, findings } = last.outcome;
    return { skipped: null, agent: last.agent, sessionIds, findings };
  }
  return {
    skipped: last?.type === 'review_skipped' ? last.reason : 'no_commit',
    agent: null,
    sessionIds: [],
    findings: [],
  };
}
