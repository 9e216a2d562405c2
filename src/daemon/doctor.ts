import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { programName } from '../agents/adapters.ts';
import { probeAgent } from '../agents/probe.ts';
import { loadSkills } from '../context/skills.ts';
import { messageOf } from '../core/errors.ts';
import type { Agent } from '../core/schema/agent.ts';
import { TEAM_FILE, type Team, whyUntrusted } from '../core/team.ts';
import { duration, excerpt, listed, oneLine } from '../core/text.ts';
import { type Project, stateHome } from '../files/project.ts';
import { commitsAhead, gitVersion } from '../git/reads.ts';
import { Repository } from '../git/repository.ts';
import { findProgram } from '../process/run.ts';
import { whyNoSandbox } from '../process/sandbox.ts';
import { probeQueue } from '../queue/open.ts';
import { queueUrl } from '../queue/server.ts';
import { teamAt } from '../team/absent.ts';
import { loadTeamInForce } from '../team/in-force.ts';
import { gateChecks } from '../verify/checks/check.ts';
import { CheckRun } from '../verify/checks/check-run.ts';
import type { JobContext } from '../workspace/context.ts';
import { SetupFailed } from '../workspace/provision.ts';
import { Workspace } from '../workspace/workspace.ts';
import { sandboxNotice, spendingNotices } from './notices.ts';
import { observe } from './rpc/observe.ts';
import { findTarget, type Target } from './target.ts';

export interface Diagnosis {
  name: string;
  level: 'ok' | 'warn' | 'fail';
  message: string;
}

/** `merge-tree --write-tree` came with git 2.38. */
const OLDEST_GIT_MINOR = 38;
const CHECKING_HOOKS = ['pre-commit', 'pre-push'];

export async function* diagnose(project: Project, quick: boolean): AsyncGenerator<Diagnosis> {
  const { team, warnings } = await loadTeamInForce(project);
  const { state } = await observe(project);
  const repo = new Repository(project);
  try {
    const target = await findTarget(repo, state, team);
    yield* diagnoseGit(repo, target);
    const untrusted = whyUntrusted(team);
    for (const message of warnings) yield { name: 'team', level: message === untrusted ? 'fail' : 'warn', message };
    yield* diagnoseSkills(project.root, team);
    const queue = await probeQueue(queueUrl(team));
    yield { name: 'queue', level: queue.ok ? 'ok' : 'fail', message: queue.description };
    for (const agent of untrusted === null ? team.agents : []) yield await diagnoseAgent(agent, team, project.root);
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
    const mayRun = whyUntrusted(team, unsandboxed) === null;
    const severity = sandbox === 'required' || !mayRun ? 'fail' : 'warn';
    yield { name: 'sandbox', level: unsandboxed === null ? 'ok' : severity, message: sandboxNotice(unsandboxed, team) };
    const tmux = findProgram('tmux');
    yield {
      name: 'tmux',
      level: tmux ? 'ok' : 'warn',
      message: tmux ?? 'Not installed. `ctxd attach` needs it; `ctxd watch` does not.',
    };
    if (!quick && mayRun)
      yield* diagnoseChecks(
        project,
        await teamAt(team, repo.objects, target.commit),
        target.commit,
        unsandboxed === null,
      );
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

async function* diagnoseGit(repo: Repository, target: Target): AsyncGenerator<Diagnosis> {
  const { major, minor, text } = await gitVersion(repo.project.root);
  const isRecent = major > 2 || minor >= OLDEST_GIT_MINOR;
  const verdict = isRecent
    ? `; features land on ${target.branch}`
    : ` is too old. Install 2.${OLDEST_GIT_MINOR} or later.`;
  yield { name: 'git', level: isRecent ? 'ok' : 'fail', message: `${text}${verdict}` };
  const ahead = await commitsAhead(repo.project.root, target.commit);
  if (ahead.length > 0) {
    const message = `Agents start from ${target.branch}, which lacks your "${oneLine(ahead[0] ?? '', 50)}". Merge it, or set targetBranch in ${TEAM_FILE}.`;
    yield { name: 'git', level: 'warn', message };
  }
  if (!(await repo.hasIdentity())) {
    yield {
      name: 'git',
      level: 'warn',
      message:
        'No identity, so commits are by "ctxd". Run `git config user.name NAME` and `git config user.email EMAIL`.',
    };
  }
  const folder = resolve(
    repo.project.root,
    (await repo.config('core.hookspath')) ?? join(repo.project.commonDir, 'hooks'),
  );
  const hooks = existsSync(folder) ? readdirSync(folder).filter((name) => CHECKING_HOOKS.includes(name)) : [];
  if (hooks.length > 0) {
    const message = `ctxd runs no git hooks. To keep what ${listed(hooks)} checks, add its command to verify.gates.static in ${TEAM_FILE}.`;
    yield { name: 'hooks', level: 'warn', message };
  }
}

/** Runs the setup and the gates on the target as a job would, in a clone of its own since a daemon may be using the others. */
async function* diagnoseChecks(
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
      const { red, output, durationMs, tests } = await run.check(gate);
      if (red === null && tests === null && gate.stage !== 'static') {
        const message = `ctxd understands no test runner in \`${gate.command}\`, so only its exit code counts. If it can write JUnit XML, name the files in verify.report.`;
        yield { name: 'runner', level: 'warn', message };
      }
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
