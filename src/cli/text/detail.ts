import { findingText } from '../../core/findings.ts';
import type { Suggestion } from '../../core/schema/feature.ts';
import type { CheckResult } from '../../core/schema/outcome.ts';
import { duration, excerpt, listed, oneLine } from '../../core/text.ts';
import { costText, narrate, narrationLine } from '../../core/view/narrate.ts';
import type { Receipt } from '../../core/view/receipt.ts';
import { indented } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';
import type { Detail } from '../views/detail.ts';

const OUTPUT_LINES = 4;
const PINS_SHOWN = 20;
const BEHAVIOR_SHOWN = 4000;
const NO_VERIFIER_YET = '(the Planner writes a test first)';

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
    ['verify', draft.verification ?? NO_VERIFIER_YET],
    ['after', draft.dependsOn?.join(', ')],
    ['from', from],
  ];
  return `${id}  ${draft.behavior}\n${table(given(rows), '     ')}`;
}

export function receiptText({ commit, before, redBefore, checks, pins, review }: Receipt): string {
  const sessions = review.sessionIds.length > 0 ? `, session ${listed(review.sessionIds, 3)}` : '';
  const rows = [
    ['commit', commit],
    ['before', before && (redBefore ? `red: \`${oneLine(before.command)}\` ${before.red}` : 'green')],
    ['review', review.skipped ? `skipped (${review.skipped})` : `by ${review.agent}${sessions}`],
    ...pins.map(({ path, digest }) => ['pin', `${path}  sha256:${digest}`]),
  ];
  return [table(given(rows)), ...checks.map(checkText)].join('\n');
}

function checkText(check: CheckResult): string {
  const { stage, featureId, command, on, exitCode, durationMs, reused, flaky, tests, output } = check;
  const remarks = [
    `exit ${exitCode}`,
    reused ? 'already run on this tree' : duration(durationMs),
    tests && `${tests.passed} passed`,
    flaky && 'flaky',
    on === 'unguarded' && 'without the guarded edits',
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
  const rows = [
    ['state', qualifier ? `${state} (${qualifier})` : state],
    ['kind', detail.kind],
    ['verify', detail.verification ?? NO_VERIFIER_YET],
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
