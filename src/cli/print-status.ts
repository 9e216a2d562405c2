import { statusView } from '../core/view/status.ts';
import { observeWithReverts } from '../daemon/rpc/observe-reverts.ts';
import { findProject, type Project } from '../files/project.ts';
import { listOffer } from '../import/offer.ts';
import { print, printHighlighted, printJson } from './terminal/output.ts';
import { shortText, statusText } from './text/status.ts';

export async function printStatus({ json, short }: { json?: boolean; short?: boolean }): Promise<void> {
  if (short) return printShort();
  const project = findProject();
  const { state, daemon, remote } = await observeWithReverts(project);
  const status = statusView(state, daemon, remote);
  if (json) {
    // This module is loaded late, since only a repository that has not used ctxd needs it.
    status.targetBranch ??= await (await import('../team/first-target.ts')).firstTarget(project.root);
    return printJson(status);
  }
  printHighlighted([listOffer(project.root, state), statusText(status, state)].filter(Boolean).join('\n\n'));
}

async function printShort(): Promise<void> {
  let project: Project;
  try {
    project = findProject();
  } catch {
    // A prompt runs this in every folder, even in one that has been deleted.
    return;
  }
  const { state, daemon } = await observeWithReverts(project);
  const line = shortText(statusView(state, daemon));
  if (line) print(line);
}
