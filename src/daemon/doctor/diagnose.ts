import { programName } from '../../agents/adapters.ts';
import { probeAgent } from '../../agents/probe.ts';
import { loadSkills } from '../../context/skills.ts';
import { messageOf } from '../../core/errors.ts';
import type { Agent } from '../../core/schema/agent.ts';
import { TEAM_FILE, type Team } from '../../core/team.ts';
import { listed } from '../../core/text.ts';
import type { Project } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { findProgram } from '../../process/run.ts';
import { whyNoSandbox } from '../../process/sandbox.ts';
import { probeQueue } from '../../queue/open.ts';
import { queueUrl } from '../../queue/server.ts';
import { loadTeam } from '../../team/load.ts';
import { sandboxNotice, spendingNotices } from '../notices.ts';
import { observe } from '../rpc/observe.ts';
import { findTarget } from '../target.ts';
import { diagnoseChecks } from './checks.ts';
import type { Diagnosis } from './diagnosis.ts';
import { diagnoseGit } from './git.ts';

export async function* diagnose(project: Project, quick: boolean): AsyncGenerator<Diagnosis> {
  const { team, warnings } = loadTeam(project.root);
  const { state } = await observe(project);
  const repo = new Repository(project);
  try {
    const target = await findTarget(repo, state, team);
    yield* diagnoseGit(repo, target);
    for (const message of warnings) yield { name: 'team', level: 'warn', message };
    yield* diagnoseSkills(project.root, team);
    const queue = await probeQueue(queueUrl(team));
    yield { name: 'queue', level: queue.ok ? 'ok' : 'fail', message: queue.description };
    for (const agent of team.agents) yield await diagnoseAgent(agent, team, project.root);
    for (const message of spendingNotices(team)) yield { name: 'spend', level: 'warn', message };
    if (team.autoCritic.enabled && !team.codeChangingAgents.includes(team.roles.worker)) {
      yield {
        name: 'review',
        level: 'warn',
        message: `${team.roles.worker} is not in dispatch.codeChangingAgents, so its work is not reviewed.`,
      };
    }

    const { sandbox } = team.workspace;
    const unsandboxed = sandbox === 'off' ? 'workspace.sandbox is "off"' : await whyNoSandbox();
    const severity = sandbox === 'required' ? 'fail' : 'warn';
    yield { name: 'sandbox', level: unsandboxed === null ? 'ok' : severity, message: sandboxNotice(unsandboxed) };
    const tmux = findProgram('tmux');
    yield {
      name: 'tmux',
      level: tmux ? 'ok' : 'warn',
      message: tmux ?? 'Not installed. `ctxd attach` needs it; `ctxd watch` does not.',
    };
    if (!quick) yield* diagnoseChecks(project, team, target.commit, unsandboxed === null);
  } finally {
    repo.close();
  }
}

function diagnoseSkills(root: string, team: Team): Diagnosis[] {
  try {
    loadSkills(root, team);
    return [];
  } catch (error) {
    return [{ name: 'skills', level: 'fail', message: messageOf(error) }];
  }
}

async function diagnoseAgent(agent: Agent, team: Team, root: string): Promise<Diagnosis> {
  const { installed, version, loggedIn, missingFlags } = await probeAgent(agent, process.env, root);
  const program = programName(agent);
  const isNeeded = agent.name === team.roles.worker || (agent.name === team.roles.critic && team.autoCritic.enabled);
  const problem = (text: string): Diagnosis => ({
    name: 'agent',
    level: isNeeded ? 'fail' : 'warn',
    message: `${agent.name}: ${text}`,
  });
  if (!installed) return problem(`${program} is not installed. Install it, or choose another cli in ${TEAM_FILE}.`);
  if (missingFlags.length > 0) {
    return problem(
      `${program} ${version} no longer has ${listed(missingFlags)}, which ctxd passes. Install another version.`,
    );
  }
  if (loggedIn === false) return problem(`${program} is not logged in. Run it once and log in.`);
  return {
    name: 'agent',
    level: 'ok',
    message: `${agent.name}: ${[program, version, loggedIn && 'has a login'].filter(Boolean).join(', ')}`,
  };
}
