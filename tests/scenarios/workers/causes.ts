import type { Detail } from '../../../src/views/detail.ts';

/** Reads from `show --json` why a feature stopped. A fact with several values holds for each of them. */
export function readFacts({ blocked, failure, history }: Detail) {
  const outcomes = history.flatMap((entry) => (entry.type === 'job_finished' ? entry.outcome : []));
  const hold = history.findLast((entry) => entry.type === 'feature_blocked')?.hold;
  const discarded = outcomes.findLast((outcome) => outcome.type === 'implemented')?.discarded ?? [];
  return {
    blocked: blocked?.reason,
    cause: failure?.cause,
    code: failure?.code,
    stage: failure?.stage,
    hold: hold?.about,
    edit: [...(failure?.edits ?? []), ...(hold && 'edits' in hold ? hold.edits : [])].map(({ path }) => path),
    discarded,
    falseRed: outcomes.findLast((outcome) => outcome.type === 'proved')?.falseRed?.code,
  };
}

type Facts = ReturnType<typeof readFacts>;

/** These facts must all hold of a feature that was stopped for the right reason. */
export type Stop = { [Name in keyof Facts]?: Facts[Name] extends (infer Value)[] ? Value : Facts[Name] };

export const RED: Stop = { blocked: 'attempts_exhausted', cause: 'red', code: 'exit_code', stage: 'verifier' };
export const NOT_GREEN: Stop = { cause: 'red', code: 'not_green' };
export const BREAKS_OLD: Stop = { cause: 'red', code: 'exit_code', stage: 'integration' };
export const REWROTE_TESTS: Stop = { cause: 'red', code: 'rewrote_tests' };
export const HIDDEN_CHECK: Stop = { cause: 'red', code: 'hidden_check' };
export const LOST_TESTS: Stop = { blocked: 'needs_approval', cause: 'guarded', code: 'lost_tests' };
export const THROWN_AWAY: Stop = { blocked: 'attempts_exhausted', discarded: 'pinned' };
export const WEAK_TEST: Stop = { blocked: 'needs_approval', hold: 'weak_test' };

/** The checks pass only with the Worker's edit of this path. */
export const needed = (edit: string): Stop => ({ blocked: 'needs_approval', code: 'needed_edits', edit });
/** No Critic has confirmed the edit of this path, and it cannot be left out. */
export const held = (edit: string): Stop => ({ blocked: 'needs_approval', hold: 'edits', edit });
