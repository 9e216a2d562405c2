import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { environmentOf, findAgentProgram, programName } from '../../agents/adapters.ts';
import { probeAgent } from '../../agents/probe.ts';
import type { Agent } from '../../core/schema/agent.ts';
import { TEAM_FILE } from '../../core/team.ts';
import { excerpt, listed } from '../../core/text.ts';
import { findProgram } from '../../process/run.ts';
import type { JobContext } from '../../workspace/context.ts';
import { withAgentHome } from '../../workspace/sandbox/policy.ts';
import type { Diagnosis } from './diagnosis.ts';

/** Starts the agent's program where a job would: in the clone, the sandbox and the agent's own home and environment. */
export async function diagnoseAgent(agent: Agent, context: JobContext, isSetUp: boolean): Promise<Diagnosis> {
  const { team, work, project } = context;
  const program = programName(agent);
  const isNeeded = agent.name === team.roles.worker || (agent.name === team.roles.critic && team.autoCritic.enabled);
  const problem = (text: string, isSure = true): Diagnosis => ({
    name: 'agent',
    level: isNeeded && isSure ? 'fail' : 'warn',
    message: `${agent.name}: ${text}`,
  });
  const { installed, version, loggedIn, missingFlags, failure, interpreter } = await withAgentHome(
    work.folder,
    agent,
    context,
    async (occupant) => {
      const { env, cwd, sandbox } = work.spawnOptions(context, [], occupant);
      const needed = readInterpreter(findAgentProgram(agent, env, cwd)?.[0]);
      const lacking = needed && !findProgram(needed, environmentOf(agent, env), cwd) ? needed : null;
      return { ...(await probeAgent(agent, env, cwd, sandbox)), interpreter: lacking };
    },
  );

  const isOnlyInCheckout = (word: string): boolean =>
    !isAbsolute(word) && existsSync(join(project.root, word)) && !existsSync(join(work.folder, word));
  const lost =
    !installed && findAgentProgram(agent, process.env, project.root)
      ? program
      : agent.command?.slice(1).find(isOnlyInCheckout);
  if (lost) {
    const remedy = `Commit it, have workspace.setup install it, or give its absolute path in ${TEAM_FILE}.`;
    return problem(`${lost} is in your checkout, but not in a clone, where agents run. ${remedy}`, isSetUp);
  }
  if (!installed) return problem(`${program} is not installed. Install it, or choose another cli in ${TEAM_FILE}.`);
  if (interpreter)
    return problem(`${program} is a script for ${interpreter}, which is not installed or not on its PATH.`);
  if (failure !== undefined) {
    const outside = await probeAgent(agent, process.env, project.root);
    const remedy =
      outside.failure === undefined
        ? `It starts in your checkout, so it needs something that jobs lack. Name a file that it reads in workspace.copy or workspace.readable, one that it writes in workspace.writable, or a variable in workspace.passEnv.`
        : `Run \`${program} --version\` with its \`env\` from ${TEAM_FILE}, and repair or reinstall it.`;
    return problem(`${program} does not start. ${remedy}\n${excerpt(failure, 600)}`.trim());
  }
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

/** Returns the program that a script's first line names. */
function readInterpreter(script: string | undefined): string | null {
  if (!script) return null;
  const start = Buffer.alloc(256);
  try {
    const descriptor = openSync(script, 'r');
    readSync(descriptor, start);
    closeSync(descriptor);
  } catch {
    // A program can be run without being readable.
    return null;
  }
  return /^#! *(?:\S*\/env +(?:-\S+ +|\w+=\S* +)*)?([^\s\0]+)/.exec(start.toString())?.[1] ?? null;
}
