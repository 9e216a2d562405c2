import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { findAgent, TEAM_FILE, type Team } from '../../core/team.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { assertNotInJob } from '../../daemon/rpc/submit.ts';
import { findProject } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { listOffer } from '../../import/offer.ts';
import { findProgram } from '../../process/run.ts';
import { detectTeam } from '../../team/detect.ts';
import { loadTeam } from '../../team/load.ts';
import { define } from '../define.ts';
import { print, printWarnings } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

export function register(program: Command): void {
  define(program, 'init', `Write ${TEAM_FILE} from the agent CLIs and the project files found`, ['ctxd init'])
    .option('--force', 'replace a team file that is there')
    .action(init);
}

async function init({ force }: { force?: boolean }): Promise<void> {
  const project = findProject();
  assertNotInJob(project);
  // A repository without a commit is refused before anything is written.
  const repo = new Repository(project);
  await repo.head().finally(() => repo.close());
  const path = join(project.root, TEAM_FILE);
  const keep = existsSync(path) && !force;
  if (!keep) writeFileSync(path, `${JSON.stringify(detectTeam(project.root), null, 2)}\n`);

  const { team, warnings } = loadTeam(project.root);
  printWarnings(warnings);
  print(keep ? `${TEAM_FILE} is already there and is left as it is; --force replaces it.` : `Wrote ${TEAM_FILE}.`);
  print(teamText(team));
  print('Next: check it with `ctxd doctor`, then queue a feature with `ctxd add "..."`.');
  const offer = listOffer(project.root, (await observe(project)).state, team.featureFile);
  if (offer) print(offer);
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
  if (gates.length === 0) gates.push(['gates', 'none found: name your lint and test commands under verify.gates']);
  return table([...roles, setup, ...gates], '  ');
}
