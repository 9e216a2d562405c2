// The terminal and the web page show the same facts, each a name and its value.
import type { Kind } from '../core/kinds.ts';
import type { Suggestion } from '../core/schema/feature.ts';
import type { CheckResult } from '../core/schema/outcome.ts';
import type { Strength } from '../core/schema/tests.ts';
import { count, duration, listed, oneLine } from '../core/text.ts';
import { costText } from '../core/view/narrate.ts';
import type { Receipt } from '../core/view/receipt.ts';
import type { Detail } from './detail.ts';

const PINS_SHOWN = 20;
const FILES_SHOWN = 20;
const NO_OWN_TEST = 'the gates alone; it has no test of its own';
const STATUS_LETTERS = { added: 'A', modified: 'M', deleted: 'D' } as const;
const EDIT_OUTCOMES = {
  confirmed: 'confirmed by the Critic',
  approved: 'approved by a person',
  left_out: 'left out',
} as const;
const EDIT_AUTHORS = { worker: "the Worker's", planner: "the Planner's", person: "a person's" } as const;

export function suggestionFacts({ from, draft }: Suggestion): string[][] {
  const rows = [
    ['kind', draft.kind],
    ['verify', draft.verification ?? describeMissingVerifier(draft.kind)],
    ['after', draft.dependsOn?.join(', ')],
    ['from', from],
  ];
  return withoutEmpty(rows);
}

function describeMissingVerifier(kind: Kind | undefined): string {
  if (kind === 'test') return '(the gates, with more tests passing than before)';
  return kind === 'chore' ? `(${NO_OWN_TEST})` : '(the Planner writes a test first)';
}

export function receiptFacts(receipt: Receipt): string[][] {
  const { commit, before, redBefore, pins, review, ownTest, files, protectedEdits, strength } = receipt;
  const { artifacts, exitCodeOnly, earlierCovered } = receipt;
  const changes = files.map(({ path, status }) => `${STATUS_LETTERS[status]} ${oneLine(path)}`);
  const sessions = review.sessionIds.length > 0 ? `, session ${listed(review.sessionIds, 3)}` : '';
  const rows = [
    ['commit', commit],
    ['before', before && (redBefore ? `red: \`${oneLine(before.command)}\` ${before.red}` : 'green')],
    ['files', listed(changes, FILES_SHOWN)],
    ...protectedEdits.map(({ path, by, needed, outcome }) => [
      'protected',
      `${oneLine(path)}  ${EDIT_OUTCOMES[outcome]} (${EDIT_AUTHORS[by]} edit, ${needed ? 'needed' : 'not needed'} by the checks)`,
    ]),
    ['verified', ownTest ? null : `by ${NO_OWN_TEST}`],
    ['earlier', earlierCovered > 0 ? `${count(earlierCovered, 'verifier')} covered by tests that passed below` : null],
    ['strength', strength && describeStrength(strength)],
    ...(strength?.mutants.survived ?? []).map(({ file, line, description }) => [
      'survived',
      oneLine(`${file}:${line}: ${description}`),
    ]),
    ['review', review.skipped ? `skipped (${review.skipped})` : `by ${review.agent}${sessions}`],
    ...pins.map(({ path, digest }) => ['pin', `${path}  sha256:${digest}`]),
    ...exitCodeOnly.map((command) => [
      'runner',
      `not understood in \`${oneLine(command)}\`: only its exit code counts`,
    ]),
    ...artifacts.map((path) => ['artifact', oneLine(path, 1000)]),
  ];
  return withoutEmpty(rows);
}

function describeStrength({ hollow, heldOut, mutants: { tried, survived } }: Strength): string {
  const hollowRun = {
    red: 'the test fails when the code does nothing',
    green: 'weak: the test passes when the code does nothing, and a person approved it',
    unknown: 'unknown whether the test fails when the code does nothing',
  }[hollow ?? 'unknown'];
  const parts = [
    hollowRun,
    heldOut > 0 && count(heldOut, 'held-out file'),
    tried > 0 && `${tried - survived.length} of ${count(tried, 'mutant')} caught`,
  ];
  return parts.filter(Boolean).join('; ');
}

export function describeCheck({ on, exitCode, durationMs, reused, flaky, tests }: CheckResult): string {
  const remarks = [
    `exit ${exitCode}`,
    reused ? 'already run on this tree' : duration(durationMs),
    tests && `${tests.passed} passed`,
    flaky && 'flaky',
    on === 'unguarded' && 'without the protected edits',
    on === 'target' && 'on the target',
  ];
  return remarks.filter(Boolean).join(', ');
}

export function featureFacts(detail: Detail): string[][] {
  const { state, phase, blocked, pins } = detail;
  const pinNames = pins.map(({ path, hidden }) => (hidden ? `${path} (hidden)` : path));
  const qualifier = phase ?? blocked?.reason;
  const current = qualifier ? `${state} (${qualifier})` : state;
  const rows = [
    ['state', detail.supersededBy ? `superseded by ${detail.supersededBy}, which deleted its test` : current],
    ['kind', detail.kind],
    ['verify', detail.verification ?? describeMissingVerifier(detail.kind)],
    ['tests', detail.testsChangedBy.length > 0 ? `changed since by ${listed(detail.testsChangedBy)}` : null],
    ['expect', detail.expect],
    ['pins', listed(pinNames, PINS_SHOWN)],
    ['allow', detail.allow.join(', ')],
    ['scope', detail.scope.join(', ')],
    ['after', detail.dependsOn.join(', ')],
    ['agent', detail.agent],
    ['attempts', String(detail.attempts)],
    ['cost', costText(detail.costUsd, detail.costComplete).replace('cost unknown', 'unknown')],
  ];
  return withoutEmpty(rows);
}

function withoutEmpty(rows: (string | null | undefined)[][]): string[][] {
  return rows.flatMap(([name, value]) => (name && value ? [[name, value]] : []));
}
