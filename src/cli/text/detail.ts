import { findingText } from '../../core/findings.ts';
import type { Kind } from '../../core/kinds.ts';
import type { Suggestion } from '../../core/schema/feature.ts';
import type { CheckResult } from '../../core/schema/outcome.ts';
import type { Strength } from '../../core/schema/tests.ts';
import { count, duration, excerpt, listed, oneLine } from '../../core/text.ts';
import { costText, narrate, narrationLine } from '../../core/view/narrate.ts';
import type { Receipt } from '../../core/view/receipt.ts';
import { indented } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';
import type { Detail } from '../views/detail.ts';

const OUTPUT_LINES = 4;
const PINS_SHOWN = 20;
const BEHAVIOR_SHOWN = 4000;
const FILES_SHOWN = 20;
const NO_OWN_TEST = 'the gates alone; it has no test of its own';
const STATUS_LETTERS = { added: 'A', modified: 'M', deleted: 'D' } as const;
const EDIT_OUTCOMES = {
  confirmed: 'confirmed by the Critic',
  approved: 'approved by a person',
  left_out: 'left out',
} as const;
const EDIT_AUTHORS = { worker: "the Worker's", planner: "the Planner's", person: "a person's" } as const;

export function detailText(detail: Detail): string {
  const { id, behavior, blocked, failure, receipt, history } = detail;
  const steps = history.flatMap((entry) => {
    const narration = narrate(entry);
    return narration ? narrationLine(entry.at, { ...narration, subject: id }) : [];
  });
  const sections = [
    ['Blocked', blocked?.message],
    ['Edits that wait for your word', detail.editsToApprove],
    ['Notes', detail.notes.map((note) => `- ${note}`).join('\n')],
    ['Why the last attempt failed', failure?.output && `${failure.message}\n\n${failure.output}`],
    ['Findings', detail.findings.map(findingText).join('\n')],
    ['History', steps.join('\n')],
    ['Receipt', receipt && receiptText(receipt)],
  ];
  const body = sections.flatMap(([title, text]) => (text ? `${title}\n${indented(text)}` : []));
  return [`${id}  ${excerpt(behavior, BEHAVIOR_SHOWN)}`, facts(detail), ...body].join('\n\n');
}

export function suggestionText({ id, from, draft }: Suggestion): string {
  const rows = [
    ['kind', draft.kind],
    ['verify', draft.verification ?? describeMissingVerifier(draft.kind)],
    ['after', draft.dependsOn?.join(', ')],
    ['from', from],
  ];
  return `${id}  ${draft.behavior}\n${table(given(rows), '     ')}`;
}

function describeMissingVerifier(kind: Kind | undefined): string {
  if (kind === 'test') return '(the gates, with more tests passing than before)';
  return kind === 'chore' ? `(${NO_OWN_TEST})` : '(the Planner writes a test first)';
}

export function receiptText(receipt: Receipt): string {
  const { commit, before, redBefore, checks, pins, review, ownTest, files, protectedEdits, strength } = receipt;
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
  return [table(given(rows)), ...checks.map(checkText)].join('\n');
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

function checkText(check: CheckResult): string {
  const { stage, featureId, command, on, exitCode, durationMs, reused, flaky, tests, output } = check;
  const remarks = [
    `exit ${exitCode}`,
    reused ? 'already run on this tree' : duration(durationMs),
    tests && `${tests.passed} passed`,
    flaky && 'flaky',
    on === 'unguarded' && 'without the protected edits',
    on === 'target' && 'on the target',
  ];
  const tail = stage === 'earlier' || reused ? '' : output.trimEnd().split('\n').slice(-OUTPUT_LINES).join('\n');
  const title = `${stage === 'earlier' ? featureId : stage}: ${oneLine(command)}  (${remarks.filter(Boolean).join(', ')})`;
  return tail ? `${title}\n${indented(tail, '  | ')}` : title;
}

function facts(detail: Detail): string {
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
  return table(given(rows), '  ');
}

function given(rows: (string | null | undefined)[][]): string[][] {
  return rows.flatMap(([name, value]) => (name && value ? [[name, value]] : []));
}
