import { CtxdError, withoutResume } from '../core/errors.ts';
import { oneOffRef } from '../core/ids.ts';
import type { Entry, OneOffJob } from '../core/schema/events.ts';
import type { Outcome, OutcomeOf } from '../core/schema/outcome.ts';
import { lastOutcome } from '../core/view/receipt.ts';
import { type OneOffOptions, runOneOff } from '../daemon/rpc/run-one-off.ts';
import type { Project } from '../files/project.ts';
import { ActivityFollower } from '../journal/activity.ts';
import { interruptible } from './terminal/input.ts';
import { warn } from './terminal/output.ts';
import { plainStepLine } from './text/activity.ts';

/** Runs a one-off job with its progress on stderr, and returns its entries. Ctrl-C withdraws it. */
export function awaitOneOff(project: Project, job: OneOffJob): Promise<Entry[]> {
  return withProgress(project, (options) => runOneOff(project, job, options));
}

export function withProgress<Result>(
  project: Project,
  run: (options: OneOffOptions) => Promise<Result>,
): Promise<Result> {
  const follower = new ActivityFollower(project, (activity) => {
    if (activity.type === 'progress') warn(`  ${activity.text}`);
  });
  const onEntry = (entry: Entry): void => {
    follower.follow();
    const line = entry.type === 'suggestion_added' ? null : plainStepLine(entry);
    if (line) warn(line);
    if (entry.type === 'job_started') follower.follow(entry.jobId);
  };
  return interruptible((signal) => run({ signal, onEntry, onNotice: warn })).finally(() => follower.follow());
}

/** Returns the outcome that the one-off job was for, and throws if it ended otherwise. */
export function expectOutcome<Type extends Outcome['type']>(entries: Entry[], type: Type): OutcomeOf<Type> {
  const outcome = lastOutcome(entries, type);
  if (outcome) return outcome;
  throw new CtxdError(whyItEnded(entries));
}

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
      return `${withoutResume(last.outcome.message)}${last.outcome.reason === 'untrusted' ? '' : kept}`;
    default:
      return 'It was withdrawn.';
  }
}

export function suggestionIds(entries: Entry[]): string[] {
  return entries.flatMap((entry) => (entry.type === 'suggestion_added' ? entry.suggestion.id : []));
}
