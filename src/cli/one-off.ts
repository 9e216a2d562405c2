import { CtxdError, withoutResume } from '../core/errors.ts';
import { oneOffRef } from '../core/ids.ts';
import type { Entry, OneOffJob } from '../core/schema/events.ts';
import type { Activity } from '../core/schema/job.ts';
import type { Outcome, OutcomeOf } from '../core/schema/outcome.ts';
import { lastOutcome } from '../core/view/receipt.ts';
import { runOneOff } from '../daemon/rpc/run-one-off.ts';
import type { Project } from '../files/project.ts';
import { followActivity } from '../journal/activity.ts';
import { interruptible } from './terminal/interruptible.ts';
import { warn } from './terminal/output.ts';
import { plainStepLine } from './text/steps.ts';

/** Runs an errand with its progress on stderr, and returns its entries. Ctrl-C withdraws it. */
export async function awaitOneOff(project: Project, errand: OneOffJob): Promise<Entry[]> {
  let stopProgress: (() => void) | null = null;
  const showProgress = (activity: Activity): void => {
    if (activity.type === 'progress') warn(`  ${activity.text}`);
  };
  const onEntry = (entry: Entry): void => {
    stopProgress?.();
    const line = entry.type === 'suggestion_added' ? null : plainStepLine(entry);
    if (line) warn(line);
    stopProgress = entry.type === 'job_started' ? followActivity(project, entry.jobId, showProgress) : null;
  };
  const ended = interruptible((signal) => runOneOff(project, errand, { signal, onEntry, onNotice: warn }));
  return ended.finally(() => stopProgress?.());
}

/** The outcome that the errand was for. If it ended otherwise, that is the error. */
export function expectOutcome<Type extends Outcome['type']>(entries: Entry[], type: Type): OutcomeOf<Type> {
  const outcome = lastOutcome(entries, type);
  if (outcome) return outcome;
  throw new CtxdError(whyItEnded(entries));
}

/** For an errand whose last job did not give what it was for. */
export function whyItEnded(entries: Entry[]): string {
  const last = entries.findLast((entry) => entry.type === 'job_finished');
  const kept =
    last?.task === 'dispatch' && last.errandId
      ? ` Any files that it changed are under ${oneOffRef(last.errandId)}.`
      : '';
  switch (last?.outcome.type) {
    case 'unusable':
      return `The agent gave no usable answer. ${last.outcome.message} See \`ctxd logs\`.`;
    case 'unfinished':
      return `${last.outcome.message} Raise the limit and run the command again; the parts done are not paid for twice.`;
    case 'trouble':
      return `${withoutResume(last.outcome.message)}${kept}`;
    default:
      return 'It was withdrawn.';
  }
}

export function suggestedIn(entries: Entry[]): string[] {
  return entries.flatMap((entry) => (entry.type === 'suggestion_added' ? entry.suggestion.id : []));
}
