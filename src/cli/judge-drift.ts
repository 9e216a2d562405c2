import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { agentOf } from '../core/team.ts';
import { lastOutcome } from '../core/view/receipt.ts';
import type { DriftReport } from '../drift/report.ts';
import { applyVerdicts, claimsToJudge } from '../drift/verdicts.ts';
import type { Project } from '../files/project.ts';
import { git } from '../git/git.ts';
import { Repository } from '../git/repository.ts';
import { loadTeamInForce } from '../team/in-force.ts';
import { awaitOneOff, expectOutcome, whyItEnded } from './one-off.ts';
import { printWarnings } from './terminal/output.ts';

export async function assertAgent(project: Project, agent: string): Promise<void> {
  agentOf((await loadTeamInForce(project)).team, agent);
}

/** Has the agent judge the likely findings, if there are any, and returns the reports with its verdicts. */
export async function judgeReports(project: Project, agent: string, reports: DriftReport[]): Promise<DriftReport[]> {
  const claims = claimsToJudge(reports);
  if (claims.length === 0) return reports;
  const commit = await snapshotCheckout(project, [...new Set(claims.map(({ file }) => file))]);
  const entries = await awaitOneOff(project, { task: 'judge-drift', agent, commit, claims });
  if (!lastOutcome(entries, 'unusable')) return applyVerdicts(reports, expectOutcome(entries, 'drift_judged').verdicts);
  printWarnings([`Nothing is confirmed. ${whyItEnded(entries)}`]);
  return reports;
}

/**
 * Commits the tracked files as they are on disk, on no branch, so that the agent reads the lines that were checked.
 * Of the untracked files only `instructionFiles` go in, since the others may hold secrets.
 */
async function snapshotCheckout(project: Project, instructionFiles: string[]): Promise<string> {
  const repo = new Repository(project);
  const scratch = mkdtempSync(join(tmpdir(), 'ctxd-drift-'));
  try {
    const head = await repo.head();
    const place = { cwd: project.root, env: { GIT_INDEX_FILE: join(scratch, 'index') } };
    const index = await git({ cwd: project.root }, ['rev-parse', '--git-path', 'index']);
    // Git goes by the time of the index to tell which files it must read again.
    cpSync(resolve(project.root, index), place.env.GIT_INDEX_FILE, { preserveTimestamps: true });
    await git(place, ['add', '--update']);
    await git(place, ['add', '--force', '--', ...instructionFiles.map((file) => `:(literal)${file}`)]);
    return await repo.commit(repo.objects, await git(place, ['write-tree']), [head], 'The checkout as drift saw it');
  } finally {
    rmSync(scratch, { recursive: true, force: true });
    await repo.close();
  }
}
