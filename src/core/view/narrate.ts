import { findingLine } from '../findings.ts';
import type { Event, EventOf, Pause, SkipReason } from '../schema/events.ts';
import type { AgentRun, CheckResult, Outcome } from '../schema/outcome.ts';
import { count, duration, listed, oneLine, shortCommit, usd } from '../text.ts';

interface Narration {
  subject: string;
  label: string;
  text: string;
}

const SKIPS: Record<SkipReason, string> = {
  disabled: 'auto-critic is off',
  critic_self: 'the Critic never reviews its own work',
  not_code_changing: 'the agent is not listed as code-changing',
  no_commit: 'no agent changed anything',
};

/** Returns null for bookkeeping that a person has no use for. */
export function narrate(event: Event): Narration | null {
  const words = wordsFor(event);
  if (!words) return null;
  const subject = ('featureId' in event && event.featureId) || ('errandId' in event && event.errandId) || 'ctxd';
  return { subject, label: words[0], text: oneLine(words[1], 600) };
}

function costOf(runs: readonly AgentRun[]): string {
  const known = runs.flatMap(({ usage }) => usage.costUsd ?? []);
  const sum = known.reduce((total, cost) => total + cost, 0);
  return costText(
    known.length === 0 ? null : sum,
    known.length === runs.length && !runs.some(({ usage }) => usage.partial),
  );
}

export function costText(costUsd: number | null, complete: boolean): string {
  if (costUsd === null) return complete ? 'no cost' : 'cost unknown';
  return complete ? usd(costUsd) : `at least ${usd(roundedDown(costUsd))}`;
}

/** Rounded to the nearest, $0.016 would read "at least $0.02". */
function roundedDown(amount: number): number {
  const scale = amount < 0.01 ? 10_000 : 100;
  return Math.floor(Number((amount * scale).toFixed(6))) / scale;
}

export function pauseTitle({ reason, until }: Pick<Pause, 'reason' | 'until'>): string {
  return `Paused (${reason})${until ? ` until ${localTime(until)}` : ''}`;
}

function wordsFor(event: Event): [label: string, text: string] | null {
  switch (event.type) {
    case 'paused':
      return ['paused', `${event.reason}${event.until ? ` until ${localTime(event.until)}` : ''}: ${event.message}`];
    case 'resumed':
      return ['resumed', 'work goes on'];
    case 'target_seen':
      return event.previous ? ['target', `features now land on ${event.branch}, no longer on ${event.previous}`] : null;
    case 'team_changed':
      return ['team', `the team file changed: ${listed(event.keys, 12)}`];
    case 'drift_seen':
      return event.message === null ? null : ['drift', event.message];
    case 'agent_limited':
      return Date.parse(event.until) > 0 ? ['limit', `${event.agent} rests until ${localTime(event.until)}`] : null;
    case 'feature_added':
      return ['added', oneLine(event.spec.behavior, 100)];
    case 'feature_edited':
      return ['edited', oneLine(event.spec.behavior, 100)];
    case 'feature_removed':
      return ['removed', 'its attempts stay under refs/ctxd/attempts/'];
    case 'feature_yielded':
      return [
        'waiting',
        event.undone ? `its prerequisite ${event.undone} was undone` : 'a fix for the red gate goes first',
      ];
    case 'feature_blocked':
      return ['blocked', `${event.reason}: ${event.message}`];
    case 'feature_retried':
      return ['retry', 'queued with fresh attempts'];
    case 'feature_confirmed':
      return ['confirmed', 'already green, so its pins land without a Worker'];
    case 'feature_passed':
      return ['passing', `at ${shortCommit(event.commit)}, verified by \`${oneLine(event.verdict.command, 100)}\``];
    case 'feature_undone':
      return ['undone', `taken back by ${shortCommit(event.commit)}`];
    case 'feature_rated':
      return [event.approved ? 'approved' : 'rejected', 'by a person'];
    case 'edits_approved':
      return ['approved', 'by a person, so the same work is verified again'];
    case 'edits_left_out':
      return ['left out', `${listed(event.edits.map(({ path }) => path))}, which no Critic confirmed`];
    case 'test_sent_back':
      return ['test', `back to the Planner: ${event.objection.message}`];
    case 'test_disputed':
      if (event.dispute.about === 'held_out') return ['dispute', 'only held-out cases fail, so the Planner rules'];
      if (event.dispute.about === 'done') return ['dispute', 'the Worker finds it already done, so the Planner looks'];
      return ['dispute', `the Planner rules on the Worker's objection: ${event.dispute.reason}`];
    case 'tests_changed':
      return ['tests', `${event.by} changed ${listed(event.paths)}`];
    case 'feature_superseded':
      return ['removed', `superseded by ${event.by}, which deleted its test`];
    case 'standing_notes_set':
      return ['note', `${count(event.notes.length, 'standing note')} in force`];
    case 'note_added':
      return ['note', event.note];
    case 'attempt_failed':
      return ['failed', `attempt ${event.attempt}: ${event.failure.message}`];
    case 'review_skipped':
      return ['review', `skipped (${event.reason}): ${SKIPS[event.reason]}`];
    case 'job_started':
      return event.agent === null ? null : [event.task, `${event.agent} starts${attemptOf(event)}`];
    case 'job_finished': {
      // No Worker resolves the conflict of an undo, and its command says what to do instead.
      if (event.errandId !== null && event.outcome.type === 'conflicted') return null;
      const text = outcomeText(event.outcome);
      const time = event.runs.reduce((sum, run) => sum + run.durationMs, 0);
      const spent = event.runs.length > 0 ? ` (${duration(time)}, ${costOf(event.runs)})` : '';
      return text === null ? null : [event.task, `${text}${spent}`];
    }
    case 'job_abandoned':
      return [event.task, 'interrupted; no attempt is spent'];
    case 'suggestion_added':
      return ['suggested', `${event.suggestion.id}: ${oneLine(event.suggestion.draft.behavior, 100)}`];
    default:
      return null;
  }
}

function outcomeText(outcome: Outcome): string | null {
  switch (outcome.type) {
    case 'trouble':
      return outcome.reason === 'rate_limit' ? outcome.message : `stopped (${outcome.reason})`;
    case 'unusable':
      return `no usable answer: ${outcome.message}`;
    case 'asked':
      return null;
    case 'ruled':
      return `${outcome.tests ? 'accepted' : 'refused'}: ${outcome.reason}`;
    case 'specified': {
      if (outcome.verification === null) return `it is a ${outcome.kind}, so the gates verify it`;
      const dropped = outcome.dropped.length > 0 ? `; dropped ${listed(outcome.dropped)}, which is no test` : '';
      return `wrote the verifier \`${oneLine(outcome.verification, 100)}\`${dropped}`;
    }
    case 'proved':
      return `before any work: ${checksText(outcome.checks)}`;
    case 'implemented':
      return [outcome.summary ? `says "${oneLine(outcome.summary, 120)}"` : 'done', ...outcome.remarks].join('. ');
    case 'conflicted':
      if (outcome.inPins) return null;
      return `new commits on the target conflict in ${listed(outcome.paths)}; back to the Worker`;
    case 'reworded':
      return `the commit-msg hook accepts "${outcome.message.split('\n')[0]}"`;
    case 'verified':
      if (outcome.messageRefusal && !outcome.failure)
        return `${checksText(outcome.checks)}, but ${outcome.messageRefusal}`;
      return `${checksText(outcome.checks)}${outcome.strength?.hollow === 'green' ? ', but the test is weak' : ''}`;
    case 'reviewed':
      return outcome.findings.length === 0 ? 'no findings' : listed(outcome.findings.map(findingLine), 3);
    case 'unfinished':
      return outcome.message;
    case 'ordered':
      return `answered ${count(outcome.plans.length, 'case')}`;
    case 'landed':
      return null;
    case 'target_moved':
      return `${outcome.branch} has moved, so the candidate is rebuilt`;
    case 'decomposed':
      return `planned ${count(outcome.drafts.length, 'feature')}`;
    case 'gaps_found':
      return outcome.missing.length === 0
        ? 'the requirement is covered'
        : `${count(outcome.missing.length, 'part')} of the requirement missing`;
    case 'drift_judged':
      return `confirmed ${outcome.verdicts.filter(({ real }) => real).length} of ${count(outcome.verdicts.length, 'finding')} judged`;
    case 'dispatched':
      return outcome.branch === null ? 'changed nothing' : `its change is on the branch ${outcome.branch}`;
    case 'rechecked':
      return checksText(outcome.results.map(({ check }) => check));
  }
}

function checksText(checks: readonly CheckResult[]): string {
  const green = checks.filter(({ red }) => red === null);
  const flaky = green.filter((check) => check.flaky).map(({ command }) => `\`${oneLine(command, 60)}\` was flaky`);
  const red = checks.flatMap(({ command, red, on }) => {
    const where = on === 'unguarded' ? ' without the protected edits' : '';
    return red === null ? [] : `\`${oneLine(command, 60)}\` is red${where}`;
  });
  const greens = green.length > 0 ? [`${count(green.length, 'check')} green`] : [];
  return listed([...greens, ...flaky, ...new Set(red)], 5) || 'no check ran';
}

function attemptOf({ task, attempt }: EventOf<'job_started'>): string {
  return task === 'implement' ? ` attempt ${attempt}` : '';
}

/** Formats the local time of day, with the date unless it is today's. */
export function localTime(iso: string, now: Date = new Date()): string {
  const time = new Date(iso);
  const day = time.toDateString() === now.toDateString() ? '' : `${time.toDateString().slice(4, 10)} `;
  return `${day}${time.toTimeString().slice(0, 8)}`;
}

export function narrationLine(at: string, { subject, label, text }: Narration): string {
  return `${localTime(at)}  ${subject.padEnd(4)}  ${label.padEnd(9)}  ${text}`;
}
