import { type AgentRequest, spawnAgent } from '../../src/agents/run.ts';
import type { Agent } from '../../src/core/schema/agent.ts';
import type { Scratch } from '../support/scratch.ts';

export function agentOf(fields: Partial<Agent>): Agent {
  const defaults = { name: 'worker', cli: 'command', model: null, description: null, command: null, fallback: null };
  return { ...defaults, args: [], env: {}, ...fields };
}

/** A `command` agent that is this shell script. */
export const shell = (script: string) => ({ command: ['sh', '-c', script] });

/** Runs the agent in the scratch repository, and returns its result with the events that it gave. */
export async function run(scratch: Scratch, agent: Partial<Agent>, request: Partial<AgentRequest> = {}) {
  const events = [];
  const result = await spawnAgent({
    agent: agentOf(agent),
    role: 'worker',
    task: 'implement',
    prompt: 'Do the work.',
    access: 'write',
    answerSchema: null,
    featureId: 'F01',
    attempt: 2,
    maxUsd: null,
    timeoutSeconds: 150,
    idleSeconds: null,
    onEvent: (event) => events.push(event),
    onRaw: () => {},
    ...request,
    spawnOptions: {
      cwd: scratch.root,
      env: scratch.env,
      marker: 'CTXD_TEST_RUN',
      sandbox: [],
      ...request.spawnOptions,
    },
  });
  return { ...result, events };
}
