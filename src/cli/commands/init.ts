import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { messageOf, UsageError } from '../../core/errors.ts';
import { findAgent, TEAM_FILE, type Team } from '../../core/team.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { assertNotInJob } from '../../daemon/rpc/submit.ts';
import { findProject, type Project } from '../../files/project.ts';
import { createRepository, holdsNoProject } from '../../git/first-commit.ts';
import { Repository } from '../../git/repository.ts';
import { listOffer } from '../../import/offer.ts';
import { findProgram, isInstalled } from '../../process/run.ts';
import { withDetected } from '../../team/absent.ts';
import { detect } from '../../team/detect/detect.ts';
import { checkoutFiles } from '../../team/detect/files.ts';
import { proposeWorkspace } from '../../team/detect/services.ts';
import { draftTeamFile } from '../../team/draft.ts';
import { loadTeam } from '../../team/load.ts';
import { define } from '../define.ts';
import { confirm } from '../terminal/input.ts';
import { print, printWarnings } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

interface InitOptions {
  force?: boolean;
  yes?: boolean;
}

export function register(program: Command): void {
  define(program, 'init', `Write ${TEAM_FILE} from the agent CLIs, the project's CI and its manifests`, [
    'ctxd init',
    'ctxd init --yes',
  ])
    .option('--force', 'replace a team file that is there')
    .option('--yes', 'in an empty folder, make the repository and its first commit without asking')
    .action(init);
}

async function init({ force, yes }: InitOptions): Promise<void> {
  const existing = await findProjectOrAsk(yes);
  const root = existing?.root ?? process.cwd();
  const path = join(root, TEAM_FILE);
  const keep = existsSync(path) && !force;
  const files = checkoutFiles(root);
  const detected = await detect(files, isInstalled);
  const proposal = await proposeWorkspace(root, process.env);
  if (!keep) writeFileSync(path, await draftTeamFile(files, detected, proposal));
  const { team, warnings } = loadTeam(root);
  if (!existing) {
    await createRepository(root, TEAM_FILE);
    print('Made the repository and its first commit.');
  }
  const project = existing ?? findProject();

  printWarnings(warnings);
  print(keep ? `${TEAM_FILE} is already there and is left as it is; --force replaces it.` : `Wrote ${TEAM_FILE}.`);
  print(teamText(withDetected(team, detected)));
  if (!keep) for (const note of [...detected.notes, ...proposal.notes]) print(note);
  const step = existing ? 'queue a feature with `ctxd add "..."`' : 'plan the product with `ctxd plan "..."`';
  print(`Next: check it with \`ctxd doctor\`, then ${step}.`);
  const offer = listOffer(project.root, (await observe(project)).state, team.featureFile);
  if (offer) print(offer);
}

/** Gives null where a new project is to start in this folder. It refuses, or asks, before anything is written. */
async function findProjectOrAsk(yes = false): Promise<Project | null> {
  const folder = process.cwd();
  let project: Project | undefined;
  try {
    project = findProject();
    const repo = new Repository(project);
    await repo.head().finally(() => repo.close());
  } catch (error) {
    if (!(error instanceof UsageError) || (project && project.root !== folder) || !holdsNoProject(folder)) throw error;
    if (yes || (await confirm(`Make a git repository and its first commit in ${folder}?`))) return null;
    throw new UsageError(`${messageOf(error)} To start a new project here, run \`ctxd init --yes\`.`);
  }
  assertNotInJob(project);
  return project;
}

function teamText(team: Team): string {
  const roles = (['planner', 'worker', 'critic'] as const).map((role) => {
    const agent = findAgent(team, team.roles[role]);
    const isMissing = agent && !agent.command && !findProgram(agent.cli);
    return [role, `${team.roles[role]} (${agent?.cli}${isMissing ? ', which is not installed' : ''})`];
  });
  const setup = ['setup', team.workspace.setup ?? 'none'];
  const gates = Object.entries(team.verify.gates).flatMap(([stage, commands]) =>
    commands.map((command) => [stage, command]),
  );
  if (gates.length === 0)
    gates.push(['gates', 'none yet: they are found once there is a manifest, or name them under verify.gates']);
  return table([...roles, setup, ...gates], '  ');
}
