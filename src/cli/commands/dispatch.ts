import type { Command } from 'commander';
import { CtxdError, EXIT } from '../../core/errors.ts';
import { blocking } from '../../core/findings.ts';
import type { Entry } from '../../core/schema/events.ts';
import type { OutcomeOf } from '../../core/schema/outcome.ts';
import { shortCommit } from '../../core/text.ts';
import { lastOutcome } from '../../core/view/receipt.ts';
import { findProject } from '../../files/project.ts';
import { loadTeamInForce } from '../../team/in-force.ts';
import { define } from '../define.ts';
import { awaitOneOff, expectOutcome, suggestionIds, whyItEnded } from '../one-off.ts';
import { print, printJson } from '../terminal/output.ts';
import { reviewText, suggestedText } from '../text/review.ts';

export function register(program: Command): void {
  define(program, 'dispatch <agent> <task>', 'Give any agent a one-off task. Its change stays on a branch', [
    'ctxd dispatch worker "make the date parser accept ISO weeks"',
    'ctxd dispatch scribe "describe the new flags in the README" --json',
  ])
    .option('--json', 'print one JSON value')
    .action(dispatch);
}

async function dispatch(agent: string, instruction: string, { json }: { json?: boolean }): Promise<void> {
  const project = findProject();
  const { team } = await loadTeamInForce(project);
  const entries = await awaitOneOff(project, { task: 'dispatch', agent, instruction });
  const work = expectOutcome(entries, 'dispatched');
  const review = lastOutcome(entries, 'reviewed');
  const skipped = entries.find((entry) => entry.type === 'review_skipped')?.reason ?? null;
  const failed = review || skipped ? null : whyItEnded(entries);
  const vetoes = blocking(review?.findings ?? [], team);
  const suggestions = suggestionIds(entries);

  if (json) {
    const { branch, base, commit, summary, gaveUp, error } = work;
    printJson({
      agent: authorIn(entries) ?? agent,
      branch,
      autoCritic: { ran: review !== undefined, skipped, failed, sessionIds: review?.sessionIds ?? [] },
      findings: review?.findings ?? [],
      leftOut: review?.leftOut ?? [],
      ...{ base, commit, summary, gaveUp, error, suggestions },
    });
  } else {
    const verdict = review ? reviewText(review, vetoes) : `Not reviewed: ${skipped ?? 'the review failed'}.`;
    const sections = [work.summary, workText(work), verdict, suggestions.length > 0 && suggestedText(suggestions)];
    print(sections.filter(Boolean).join('\n\n'));
  }

  if (failed !== null) {
    const again = `\`git switch ${work.branch}\` and \`ctxd review --base ${shortCommit(work.base)}\` review it`;
    throw new CtxdError(`The review failed. ${failed} The branch is kept: ${again}.`);
  }
  if (work.error !== null) throw new CtxdError(`The agent did not finish. ${work.error} See \`ctxd logs\`.`);
  if (vetoes.length > 0 || work.gaveUp) process.exitCode = EXIT.no;
}

/** A fallback agent may have taken over. */
function authorIn(entries: Entry[]): string | null {
  const finished = entries.filter((entry) => entry.type === 'job_finished');
  return finished.find(({ outcome }) => outcome.type === 'dispatched')?.agent ?? null;
}

function workText({ base, branch, gaveUp, error }: OutcomeOf<'dispatched'>): string {
  const stuck = gaveUp ? 'It says that it cannot go on. ' : '';
  if (branch === null) return `${stuck}${error === null ? 'It changed nothing.' : 'No branch was made.'}`;
  return `${stuck}Its change is on the branch ${branch}, and no check has run on it. See \`git diff ${shortCommit(base)} ${branch}\`.`;
}
