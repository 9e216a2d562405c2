import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type * as z from 'zod';
import { MB } from '../core/limits.ts';
import type { Agent, AgentEvent, AgentResult, AgentTask, Role } from '../core/schema/agent.ts';
import { duration, oneLine, plain } from '../core/text.ts';
import { TailBuffer } from '../process/buffers.ts';
import type { Env } from '../process/run.ts';
import { withReadOnly } from '../process/sandbox.ts';
import { collect, type SpawnOptions, type Supervised, supervise } from '../process/supervise.ts';
import type { Call } from './adapter.ts';
import { ADAPTERS, environmentOf, findAgentProgram, isOnSubscription, programName } from './adapters.ts';
import { answerAtEnd, toJsonSchema } from './answer.ts';
import { infrastructureFailure, plainFailure, type RunFailure } from './failure.ts';
import { Transcript } from './transcript.ts';

export interface AgentRequest {
  agent: Agent;
  role: Role;
  task: AgentTask;
  prompt: string;
  access: 'write' | 'read';
  /** A CLI that can hold its model to a schema is given this one. The caller still checks the answer. */
  answerSchema: z.ZodType | null;
  featureId: string | null;
  attempt: number | null;
  maxUsd: number | null;
  timeoutSeconds: number | null;
  idleSeconds: number | null;
  spawnOptions: SpawnOptions;
  /** This adds the clone's own tools to the environment. The agent's program is looked for without them. */
  withTools?(env: Env): Env;
  checkout?: Call['checkout'];
  writable?: Call['writable'];
  onEvent(event: AgentEvent): void;
  onRaw(chunk: Buffer, stream: 'stdout' | 'stderr'): void;
  /** Whenever the usage grows, the caller gets the result that would stand if the run were cut off now. */
  onUsage?(soFar: AgentResult): void;
}

const STDERR_BYTES = 16 * 1024;
const NEVER_STARTED: Exit = { ending: 'exited', exitCode: null, durationMs: 0, printed: false, stderrTail: '' };
const CUT_OFF: Exit = { ...NEVER_STARTED, ending: 'cancelled' };
const USAGE_QUERY_LIMITS = { timeoutSeconds: 10, maxBytes: MB };

/** Runs an agent to its end. `answer` is the JSON object that it answered with, unchecked, or null. */
export async function spawnAgent(request: AgentRequest): Promise<AgentResult & { answer: unknown }> {
  const { agent, spawnOptions } = request;
  const transcript = new Transcript(spawnOptions.cwd, (event) => request.onEvent(event));
  const program = findAgentProgram(agent, spawnOptions.env, spawnOptions.cwd);
  if (!program) {
    transcript.verdict = notInstalled(agent);
    return buildResult(request, transcript, NEVER_STARTED);
  }

  let folder: string | undefined;
  const call: Call = {
    agent,
    task: request.task,
    prompt: request.prompt,
    access: request.access,
    schema: request.answerSchema && toJsonSchema(request.answerSchema),
    maxUsd: request.maxUsd,
    sandboxed: spawnOptions.sandbox.length > 0,
    ownSandbox: spawnOptions.prefersOwnSandbox,
    cwd: spawnOptions.cwd,
    checkout: request.checkout,
    writable: request.writable,
    env: {
      ...environmentOf(agent, request.withTools?.(spawnOptions.env) ?? spawnOptions.env),
      ...jobVariables(request),
    },
    file(name, content) {
      folder ??= mkdtempSync(join(tmpdir(), 'ctxd-agent-'));
      writeFileSync(join(folder, name), content);
      return join(folder, name);
    },
  };
  try {
    return buildResult(request, transcript, await runProcess(program, call, request, transcript));
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}

async function runProcess(program: string[], call: Call, request: AgentRequest, transcript: Transcript): Promise<Exit> {
  const { spawnOptions } = request;
  const adapter = ADAPTERS[call.agent.cli];
  const refusal = adapter.refusal?.(call);
  if (refusal) {
    transcript.verdict = infrastructureFailure('unavailable', refusal);
    return NEVER_STARTED;
  }
  const launch = adapter.launch(call);
  const listener = adapter.listen(transcript, call);
  const stderr = new TailBuffer(STDERR_BYTES);
  let printed = false;
  const supervised = await supervise([...program, ...launch.args], {
    ...spawnOptions,
    env: { ...call.env, ...launch.env },
    sandbox: launch.needsReadOnlyClone ? withReadOnly(spawnOptions.sandbox, call.cwd) : spawnOptions.sandbox,
    signal: AbortSignal.any([spawnOptions.signal ?? [], transcript.abandoned, transcript.concluded].flat()),
    input: listener.input ?? launch.input ?? request.prompt,
    stopSignal: adapter.stopSignal,
    timeoutSeconds: request.timeoutSeconds,
    idleSeconds: request.idleSeconds,
    onOutput(chunk, stream) {
      request.onRaw(chunk, stream);
      const { usage } = transcript;
      listener[stream]?.(chunk);
      if (transcript.usage !== usage) request.onUsage?.(buildResult(request, transcript, CUT_OFF));
      if (stream === 'stderr') stderr.push(chunk);
      else printed = true;
    },
  });
  listener.close(supervised.ending === 'exited' ? supervised.exitCode : null);
  await listener.settled;
  await listener.completeUsage?.(async (args) => {
    const options = { ...spawnOptions, ...USAGE_QUERY_LIMITS, env: { ...call.env, ...launch.env }, signal: undefined };
    const { stdout, failure } = await collect([...program, ...args], options);
    return failure === null ? stdout : null;
  });
  return { ...supervised, printed, stderrTail: stderr.text() };
}

/** Every variable is always set, so that a script under `set -u` can read it and no outer job's value shows through. */
function jobVariables({ agent, role, task, featureId, attempt }: AgentRequest): Env {
  return {
    CTXD_ROLE: role,
    CTXD_TASK: task,
    CTXD_AGENT: agent.name,
    CTXD_MODEL: agent.model ?? '',
    CTXD_FEATURE_ID: featureId ?? '',
    CTXD_ATTEMPT: String(attempt ?? 1),
  };
}

function notInstalled(agent: Agent): RunFailure {
  const { product } = ADAPTERS[agent.cli];
  const name = programName(agent);
  const remedy =
    product && !agent.command
      ? `Run \`npm install -g ${product.npmPackage}\`.`
      : 'Check `command` in .claude-team.json. A relative path must be a committed, executable file.';
  return infrastructureFailure('unavailable', `Agent "${agent.name}" cannot start: ${name} was not found. ${remedy}`);
}

interface Exit extends Supervised {
  printed: boolean;
  stderrTail: string;
}

interface RunEnd {
  ending: AgentResult['ending'];
  failure: RunFailure | null;
}

const FINAL_TEXT_CHARACTERS = 4000;
const STDERR_CHARACTERS = 400;

/** Builds a run's result from what its CLI reported and how its process ended. */
function buildResult(request: AgentRequest, transcript: Transcript, exit: Exit): AgentResult & { answer: unknown } {
  const { ending, failure } = withRemedy(request, classifyEnd(request, transcript, exit));
  const { text, commentary } = transcript;
  const { prose, answer } =
    transcript.answer === undefined ? answerAtEnd(text) : { prose: text, answer: transcript.answer };
  return {
    ending,
    error: failure?.message ?? null,
    trouble: failure?.trouble ?? null,
    text: request.task === 'measure' ? text : lastCharacters(prose.trim() || text || commentary, FINAL_TEXT_CHARACTERS),
    answer,
    sessionId: transcript.sessionId,
    model: transcript.model ?? request.agent.model,
    usage: transcript.usage,
    cachedTokens: transcript.cachedTokens,
    billed: transcript.billed ?? !isOnSubscription(request.agent, request.spawnOptions.env),
    extraUsage: transcript.extraUsage,
    filesRead: transcript.filesRead && [...transcript.filesRead],
    filesEdited: [...transcript.filesEdited],
    ...(transcript.refused.length > 0 && { refused: transcript.refused }),
    toolCalls: transcript.toolCalls,
    durationMs: exit.durationMs,
  };
}

function classifyEnd(request: AgentRequest, transcript: Transcript, exit: Exit): RunEnd {
  const { verdict, retrying, abandoned } = transcript;
  if (exit.ending === 'cancelled' && request.spawnOptions.signal?.aborted) {
    return { ending: 'cancelled', failure: plainFailure('The agent was stopped.') };
  }
  if (abandoned.aborted) return { ending: 'failed', failure: abandoned.reason };
  if (verdict && verdict !== 'finished') return { ending: 'failed', failure: verdict };
  // A CLI that hangs after its final event has still done the work.
  if (verdict === 'finished' && (exit.exitCode === 0 || exit.ending === 'idle' || transcript.concluded.aborted)) {
    return { ending: 'finished', failure: null };
  }
  // Time that ran out while the CLI waited for its API is not the feature's fault.
  if (retrying?.failure.trouble) return { ending: 'failed', failure: retrying.failure };
  if (exit.ending === 'timeout') {
    const limit = duration((request.timeoutSeconds ?? 0) * 1000);
    return { ending: 'timeout', failure: plainFailure(`The agent was still running after ${limit}.`) };
  }
  if (exit.ending === 'idle') {
    const limit = duration((request.idleSeconds ?? 0) * 1000);
    return { ending: 'idle', failure: plainFailure(`The agent printed nothing for ${limit}.`) };
  }
  return { ending: 'failed', failure: classifyExit(request, exit) };
}

function withRemedy({ agent }: AgentRequest, end: RunEnd): RunEnd {
  const { product } = ADAPTERS[agent.cli];
  if (!product || end.failure?.trouble?.kind !== 'auth') return end;
  const cause = oneLine(end.failure.message, STDERR_CHARACTERS);
  return {
    ...end,
    failure: infrastructureFailure('auth', `${cause} (Check the key and its credit, or ${product.howToLogIn}.)`),
  };
}

function classifyExit({ agent }: AgentRequest, { exitCode, printed, stderrTail }: Exit): RunFailure {
  const said = lastCharacters(stderrTail, STDERR_CHARACTERS);
  const how = exitCode === null ? 'was ended by a signal' : `exited with code ${exitCode}`;
  const message = `${programName(agent)} ${how} before it finished${said ? `: ${said}` : '.'}`;
  // A `command` agent may work in silence. Only its caller can see whether it changed anything.
  const neverStarted = !printed && exitCode !== null && agent.cli !== 'command';
  return neverStarted ? infrastructureFailure('unavailable', message) : plainFailure(message);
}

function lastCharacters(text: string, max: number): string {
  const whole = text.trim();
  // The copy lets go of the megabytes that a slice would keep alive, and mends a character that was cut in two.
  const end = Buffer.from(whole.slice(-max)).toString();
  return plain(whole.length > max ? `…${end}` : end);
}
