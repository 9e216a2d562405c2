import type { Command } from 'commander';
import { observeWithReverts } from '../../daemon/rpc/observe-reverts.ts';
import { assertNotInJob } from '../../daemon/rpc/submit.ts';
import { findProject } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { define } from '../define.ts';
import { create, edit, findOpen, type Wording } from '../pull-request/gh.ts';
import { withOwnPart } from '../pull-request/markdown.ts';
import { type Proposal, propose, type Wanted } from '../pull-request/proposal.ts';
import { push } from '../pull-request/remote.ts';
import { print, printJson, warn } from '../terminal/output.ts';

interface Flags extends Wanted {
  draft?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

interface Result extends Wording {
  /** Both fields are null in a dry run. */
  action: 'opened' | 'updated' | null;
  url: string | null;
}

export function register(program: Command): void {
  define(program, 'pr', 'Push the target and open or update its pull request through gh; it never merges', [
    'ctxd pr --dry-run',
    'ctxd pr --base develop --draft',
    'ctxd pr --drift',
  ])
    .option('--drift', 'propose the open drift fix instead of the target')
    .option('--base <branch>', "the branch to merge into (default: the remote's default; for --drift, the target)")
    .option('--remote <name>', "where to push (default: git's push remote, or origin)")
    .option('--draft', 'open it as a draft')
    .option('--dry-run', 'print the title and the body, and push nothing')
    .option('--json', 'print one JSON value')
    .action(async (flags: Flags) => {
      const project = findProject();
      assertNotInJob(project);
      const repo = new Repository(project);
      await pr(repo, flags).finally(() => repo.close());
    });
}

async function pr(repo: Repository, flags: Flags): Promise<void> {
  const proposal = await propose(repo, await observeWithReverts(repo.project), flags);
  const { branch, base, remote, commit, featureIds, warnings } = proposal;
  for (const warning of warnings) warn(warning);
  const result: Result = flags.dryRun
    ? { action: null, url: null, title: proposal.title, body: withOwnPart('', proposal.body) }
    : await publish(repo, proposal, flags.draft ?? false);

  const route = `${branch} into ${base}`;
  warn(result.action ? `The pull request of ${route} is ${result.action}.` : `This would propose ${route}.`);
  if (flags.json) printJson({ ...result, remote: remote.name, branch, base, commit, features: featureIds });
  else print(result.url ?? `${result.title}\n\n${result.body}`);
}

async function publish(repo: Repository, proposal: Proposal, draft: boolean): Promise<Result> {
  const { root } = repo.project;
  // gh is asked before the push, so that nothing is pushed where gh cannot work.
  const open = await findOpen(root, proposal);
  const isRetitled = open && !open.title.startsWith(proposal.subject);
  const wording = {
    title: isRetitled ? open.title : proposal.title,
    body: withOwnPart(open?.body ?? '', proposal.body),
  };
  warn(`Pushing ${proposal.branch} to ${proposal.remote.name}.`);
  await push(repo, proposal.remote, proposal.branch, proposal.commit);
  if (!open) return { action: 'opened', url: await create(root, proposal, wording, draft), ...wording };
  await edit(root, open.url, wording);
  return { action: 'updated', url: open.url, ...wording };
}
