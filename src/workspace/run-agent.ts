import * as z from 'zod';
import { spawnAgent } from '../agents/run.ts';
import { knownCost } from '../core/machine/spend.ts';
import type { AgentError, AgentResult, AgentTask, Prompt, Role } from '../core/schema/agent.ts';
import type { AgentRun, Outcome, PauseReason } from '../core/schema/outcome.ts';
import { agentOf } from '../core/team.ts';
import { oneLine } from '../core/text.ts';
import type { JobContext } from './context.ts';
import { lendLocalFiles, removeLocalFiles } from './local-files.ts';
import { listToolFolders, withAgentHome } from './sandbox/policy.ts';
import { withServices } from './services/services.ts';
import { SetupFailed } from './setup-context.ts';
import { assertRoom, Cancelled } from './shell.ts';

interface AgentRequest {
  agent: string;
  role: Role;
  task: AgentTask;
  prompt: Prompt;
  access: 'write' | 'read';
  maxUsd: number | null;
  answerSchema?: z.ZodType;
  featureId?: string | null;
  attempt?: number | null;
  context?: AgentRun['context'];
}

export type Reply = AgentResult & { answer: unknown };

/** Ends a job early with this outcome. */
export class JobAborted extends Error {
  constructor(readonly outcome: Outcome) {
    super(outcome.type);
  }
}

const PAUSE_FOR: Record<AgentError['kind'], PauseReason> = {
  rate_limit: 'rate_limit',
  auth: 'auth',
  unavailable: 'agent_unavailable',
};
const INSTANT_MS = 10_000;
const LAST_WORDS = 2000;
const FILES_KEPT = 500;

/** Runs an agent in the work clone and records the run. An infrastructure error or a cancellation ends the job. */
export async function runAgent(request: AgentRequest, context: JobContext): Promise<Reply> {
  const { team, log, runs } = context;
  const spent = knownCost(runs);
  const agent = agentOf(team, request.agent);
  const { folder } = context.work;
  const prompt = await startServices(request, context);
  const checkout = context.project.root;
  // A measurement compares prompts, and the user's own instructions would blur that.
  if (request.access === 'write' && request.task !== 'measure')
    await lendLocalFiles(checkout, folder, context.hiddenPaths);
  const reply = await withAgentHome(folder, agent, context, (occupant) =>
    spawnAgent({
      agent,
      role: request.role,
      task: request.task,
      prompt: context.redactor.withoutKnown(prompt.text),
      access: request.access,
      answerSchema: request.answerSchema ?? null,
      featureId: request.featureId ?? null,
      attempt: request.attempt ?? null,
      maxUsd: request.maxUsd === null ? null : Math.max(request.maxUsd - spent, 0.01),
      timeoutSeconds: team.limits.agentSeconds,
      idleSeconds: team.limits.idleSeconds,
      spawnOptions: context.work.spawnOptions(context, [], occupant),
      // What a Worker has had installed must not stand in for a program that its Critic runs.
      withTools: request.access === 'write' ? (env) => context.work.provision.activated(env) : undefined,
      checkout,
      writable: context.sandboxed ? [] : listToolFolders(context),
      onEvent: (event) => log.report(event),
      onRaw: (chunk) => log.raw(chunk),
      onUsage: (soFar) => context.onUsage?.([...runs, recordOf(request, soFar)]),
    }).finally(() => context.work.stopServices()),
  ).finally(() => removeLocalFiles(folder));
  runs.push(recordOf(request, reply));
  if (reply.usage.costUsd || reply.usage.outputTokens) context.onUsage?.(runs);
  if (context.signal.aborted) throw new Cancelled();
  if (reply.ending !== 'finished') assertRoom(context.work.folder);
  if (reply.trouble) throw abortForAgentError(request.agent, reply.trouble);
  return reply;
}

function recordOf(request: AgentRequest, { answer: _answer, ...result }: AgentResult & { answer?: unknown }): AgentRun {
  return {
    ...result,
    text: result.text.slice(-LAST_WORDS),
    filesRead: result.filesRead?.slice(0, FILES_KEPT) ?? null,
    filesEdited: result.filesEdited.slice(0, FILES_KEPT),
    agent: request.agent,
    task: request.task,
    promptHash: request.prompt.hash,
    context: request.context ?? null,
  };
}

/** Starts the services for an agent, and returns its prompt with a word about them. */
async function startServices({ task, access, prompt }: AgentRequest, context: JobContext): Promise<Prompt> {
  const { work, team } = context;
  // A measurement compares prompts, so it gets exactly its own.
  if (task === 'measure') return prompt;
  try {
    await work.startServices(context);
    return withServices(prompt, team);
  } catch (error) {
    // An agent must get in to repair what its own files broke, and one that only reads has had no setup.
    if (!(error instanceof SetupFailed) || (access === 'write' && (await work.holdsPlainCommit()))) throw error;
    return withServices(prompt, team, error);
  }
}

/** Runs a Planner or a Critic. Silence, an apology or a wrong shape ends the job as `unusable`. */
export async function runAgentForAnswer<Schema extends z.ZodType>(
  answerSchema: Schema,
  request: AgentRequest,
  context: JobContext,
): Promise<{ answer: z.output<Schema>; sessionId: string | null }> {
  const reply = await runAgent({ ...request, answerSchema }, context);
  assertStarted(request.agent, reply);
  if (reply.ending !== 'finished') throw unusable(reply.error ?? 'The agent did not finish.');
  const parsed = answerSchema.safeParse(reply.answer);
  if (parsed.success) return { answer: parsed.data, sessionId: reply.sessionId };
  if (reply.answer !== null) {
    throw unusable(`The JSON has the wrong shape: ${oneLine(z.prettifyError(parsed.error), 400)}.`);
  }
  const said = reply.text.trim() === '' ? 'was empty' : `was "${oneLine(reply.text, 200)}"`;
  throw unusable(`The reply must end with a JSON object, but ${said}.`);
}

export function unusable(message: string): JobAborted {
  return new JobAborted({ type: 'unusable', message });
}

/** A program that fails at once, having done nothing, would fail for every feature and drain the queue. */
export function assertStarted(agent: string, reply: Reply): void {
  const message = crashOf(agent, reply);
  if (message && reply.toolCalls === 0)
    throw abortForAgentError(agent, { kind: 'unavailable', message, retryAt: null });
}

/** Says how an agent failed at once, if it did. One that reports its usage got as far as an ending of its own. */
export function crashOf(agent: string, { ending, durationMs, usage, error }: Reply): string | undefined {
  if (ending !== 'failed' || durationMs > INSTANT_MS || usage.costUsd || usage.outputTokens) return undefined;
  return `Agent "${agent}" failed at once. ${error ?? ''}`.trim();
}

function abortForAgentError(agent: string, { kind, message, retryAt }: AgentError): JobAborted {
  const waits = kind === 'rate_limit' || retryAt !== null;
  const next = waits ? '' : ' Check it with `ctxd doctor`, then run `ctxd resume`.';
  return new JobAborted({
    type: 'trouble',
    reason: PAUSE_FOR[kind],
    message: `${message.trim()}${next}`,
    agent,
    retryAt,
  });
}
