import { relative, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { EXIT, UsageError } from '../../core/errors.ts';
import { blocking } from '../../core/findings.ts';
import type { OneOffOf } from '../../core/schema/events.ts';
import type { OutcomeOf } from '../../core/schema/outcome.ts';
import { REVIEW_PHASES, type ReviewPhase } from '../../core/schema/skill.ts';
import type { Team } from '../../core/team.ts';
import { count, shortCommit } from '../../core/text.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { entryAt } from '../../git/trees.ts';
import { type Estimate, estimateReview } from '../../review/estimate.ts';
import { findDefaultBase, findMergeBase, hasUncommittedWork, readMessages } from '../../review/range.ts';
import { loadTeamInForce } from '../../team/in-force.ts';
import { define } from '../define.ts';
import { awaitOneOff, expectOutcome, suggestionIds } from '../one-off.ts';
import { confirm } from '../terminal/input.ts';
import { print, printJson, printWarnings, warn } from '../terminal/output.ts';
import { reviewText, suggestedText } from '../text/review.ts';

interface Flags {
  base?: string;
  all?: boolean;
  phase: ReviewPhase;
  suggest?: boolean;
  estimate?: boolean;
  yes?: boolean;
  json?: boolean;
}

/** An audit of more than this asks first. */
const LARGE_TOKENS = 500_000;
const NOTHING: OutcomeOf<'reviewed'> = {
  type: 'reviewed',
  findings: [],
  leftOut: [],
  parts: 0,
  skills: [],
  sessionIds: [],
};

export function register(program: Command): void {
  define(program, 'review [paths...]', 'Have the Critic review your commits, or audit the whole repository', [
    'ctxd review --base origin/main',
    'ctxd review --all --estimate',
    'ctxd review --all src/billing --suggest',
  ])
    .option('--base <ref>', 'review what HEAD has changed since it left this (default: the target, else HEAD~1)')
    .addOption(new Option('--all', 'audit every file of HEAD, in parts').conflicts('base'))
    .addOption(new Option('--phase <phase>', 'which skills apply').choices(REVIEW_PHASES).default('midstream'))
    .option('--suggest', 'turn the findings into suggestions')
    .option('--estimate', 'only print the parts and tokens that it would take')
    .option('-y, --yes', 'start a large audit without asking')
    .option('--json', 'print one JSON value')
    .action(review);
}

async function review(paths: string[], flags: Flags): Promise<void> {
  const project = findProject();
  const { team } = await loadTeamInForce(project);
  const repo = new Repository(project);
  const { job, estimate } = await prepare(repo, team, paths, flags).finally(() => repo.close());
  if (flags.estimate) return flags.json ? printJson(estimate) : print(estimateText(job, estimate));
  warn(estimateText(job, estimate));
  const isLargeAudit = flags.all && estimate.tokens > LARGE_TOKENS;
  if (isLargeAudit && !flags.yes && !(await confirm('Start the audit?'))) {
    throw new UsageError('This is a large audit, so it was not started. Add --yes, or name the folders to audit.');
  }

  const entries = estimate.parts === 0 ? null : await awaitOneOff(project, job);
  const { type: _type, ...result } = entries ? expectOutcome(entries, 'reviewed') : NOTHING;
  const vetoes = blocking(result.findings, team);
  const suggestions = suggestionIds(entries ?? []);
  if (flags.json) {
    printJson({ base: job.base, commit: job.commit, ...result, blocking: vetoes.length, suggestions });
  } else if (!entries) print('Nothing to review.');
  else print([reviewText(result, vetoes), ...(suggestions.length > 0 ? [suggestedText(suggestions)] : [])].join('\n'));
  if (vetoes.length > 0) process.exitCode = EXIT.no;
}

async function prepare(
  repo: Repository,
  team: Team,
  typed: string[],
  { all, base: ref, phase, suggest }: Flags,
): Promise<{ job: OneOffOf<'review'>; estimate: Estimate }> {
  const commit = await repo.head();
  const base = all ? null : await resolveBase(repo, team, ref, commit);
  const paths = await resolvePaths(repo, typed, base === null ? [commit] : [commit, base]);
  const intent = base === null ? '' : await readMessages(repo, base, commit);
  if (await hasUncommittedWork(repo)) {
    printWarnings(['Only commits are reviewed, and some files here are not committed.']);
  }
  const subject = { base, intent, phase, paths };
  return {
    job: { task: 'review', ...subject, commit, suggest, authors: [] },
    estimate: await estimateReview(repo, { ...subject, tree: commit }, team),
  };
}

async function resolveBase(repo: Repository, team: Team, ref: string | undefined, head: string): Promise<string> {
  if (ref !== undefined) return findMergeBase(repo, ref, head);
  const target = team.targetBranch ?? (await observe(repo.project)).state.target?.branch ?? null;
  return findDefaultBase(repo, target, head);
}

/** Returns paths from the top of the checkout. A mistyped path is refused, since its review would find nothing. */
async function resolvePaths({ objects, project }: Repository, typed: string[], commits: string[]): Promise<string[]> {
  const paths = typed.map((path) => relative(project.root, resolve(path)));
  if (paths.includes('')) return [];
  for (const [index, path] of paths.entries()) {
    const found = commits.map(async (commit) => entryAt(objects, await objects.treeOf(commit), path));
    if ((await Promise.all(found)).some(Boolean)) continue;
    throw new UsageError(`"${typed[index]}" is no committed file or folder. To compare with a branch, use --base.`);
  }
  return paths;
}

function estimateText({ base, commit }: OneOffOf<'review'>, { files, leftOut, parts, tokens }: Estimate): string {
  const subject = base === null ? `All of ${shortCommit(commit)}` : `${shortCommit(base)}..${shortCommit(commit)}`;
  if (parts === 0) return `${subject}: no files.`;
  return (
    `${subject}: ${count(files, 'file')}, ${leftOut} of them left out. ${count(parts, 'part')}, ` +
    `about ${tokens.toLocaleString('en')} tokens of prompt; what the Critic reads besides costs more.`
  );
}
