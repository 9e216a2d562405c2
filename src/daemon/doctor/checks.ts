import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { TEAM_FILE, type Team } from '../../core/team.ts';
import { duration, excerpt } from '../../core/text.ts';
import { type Project, stateHome } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { gateChecks } from '../../verify/checks/check.ts';
import { CheckRun } from '../../verify/checks/check-run.ts';
import type { JobContext } from '../../workspace/context.ts';
import { SetupFailed } from '../../workspace/provision.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { Diagnosis } from './diagnosis.ts';

/** Runs the setup and the gates on the target as a job would, in a clone of its own since a daemon may be using the others. */
export async function* diagnoseChecks(
  project: Project,
  team: Team,
  tip: string,
  sandboxed: boolean,
): AsyncGenerator<Diagnosis> {
  mkdirSync(stateHome(), { recursive: true });
  const stateDir = mkdtempSync(join(stateHome(), 'doctor-'));
  const repo = new Repository({ ...project, stateDir });
  const clone = new Workspace('check', repo, repo.objects);
  const log = { report() {}, raw() {} };
  const { signal } = new AbortController();
  const context: JobContext = {
    project,
    repo,
    team,
    work: clone,
    check: clone,
    sandboxed,
    hiddenPaths: [],
    signal,
    log,
    runs: [],
  };
  const gates = (['static', 'integration', 'e2e'] as const).flatMap((stage) =>
    gateChecks(team.verify.gates, stage, 'doctor'),
  );
  try {
    const site = { tree: await repo.objects.treeOf(tip), head: tip, on: 'target' } as const;
    await clone.open(site, context);
    yield { name: 'setup', level: 'ok', message: team.workspace.setup ?? 'none' };
    const run = new CheckRun(
      { ...site, pinned: [] },
      { context, greens: [], timeoutSeconds: team.verify.timeoutSeconds },
    );
    const next = `Commit a repair, or change verify.gates in ${TEAM_FILE}.`;
    for (const gate of gates) {
      const { red, output, durationMs } = await run.check(gate);
      if (red === null) yield { name: 'gate', level: 'ok', message: `${gate.command} (${duration(durationMs)})` };
      else {
        yield {
          name: 'gate',
          level: 'fail',
          message: `On the target, \`${gate.command}\` ${red}. ${next}\n${excerpt(output.trim(), 1000)}`,
        };
      }
    }
    if (gates.length === 0) {
      yield {
        name: 'gate',
        level: 'warn',
        message: `None. Name your lint and test commands under verify.gates in ${TEAM_FILE}.`,
      };
    }
  } catch (error) {
    const next = `It runs in a fresh clone. Commit a repair, or change workspace.setup in ${TEAM_FILE}.`;
    const output = error instanceof SetupFailed ? ` ${next}\n${excerpt(error.output.trim(), 1000)}` : '';
    yield { name: 'setup', level: 'fail', message: `${messageOf(error)}${output}` };
  } finally {
    repo.close();
    rmSync(stateDir, { recursive: true, force: true });
  }
}
