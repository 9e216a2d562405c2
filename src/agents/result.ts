import type { AgentResult } from '../core/schema/agent.ts';
import { duration, oneLine, plain } from '../core/text.ts';
import type { Supervised } from '../process/supervise.ts';
import { ADAPTERS } from './adapters.ts';
import { answerAtEnd } from './answer.ts';
import { programName } from './program.ts';
import type { AgentRequest } from './run.ts';
import type { Transcript } from './transcript.ts';
import { plainFailure, type RunFailure, troubled } from './trouble.ts';

export interface Exit extends Supervised {
  /** Whether anything came on stdout. */
  printed: boolean;
  /** The end of it. */
  stderr: string;
}

interface RunEnd {
  ending: AgentResult['ending'];
  failure: RunFailure | null;
}

const LAST_WORDS_CHARACTERS = 4000;
const STDERR_CHARACTERS = 400;

/** Judges a run from what its CLI reported and how its process ended. */
export function resultOf(request: AgentRequest, transcript: Transcript, exit: Exit): AgentResult & { answer: unknown } {
  const { ending, failure } = withRemedy(request, endOf(request, transcript, exit));
  const { text, commentary } = transcript;
  const { prose, answer } =
    transcript.answer === undefined ? answerAtEnd(text) : { prose: text, answer: transcript.answer };
  return {
    ending,
    error: failure?.message ?? null,
    trouble: failure?.trouble ?? null,
    text: request.task === 'measure' ? text : lastCharacters(prose.trim() || text || commentary, LAST_WORDS_CHARACTERS),
    answer,
    sessionId: transcript.sessionId,
    model: transcript.model ?? request.agent.model,
    usage: transcript.usage,
    filesRead: transcript.filesRead && [...transcript.filesRead],
    filesEdited: [...transcript.filesEdited],
    toolCalls: transcript.toolCalls,
    durationMs: exit.durationMs,
  };
}

function endOf(request: AgentRequest, transcript: Transcript, exit: Exit): RunEnd {
  const { verdict, retrying, abandoned } = transcript;
  if (exit.ending === 'cancelled' && request.spawnOptions.signal?.aborted) {
    return { ending: 'cancelled', failure: plainFailure('The agent was stopped.') };
  }
  if (abandoned.aborted) return { ending: 'failed', failure: abandoned.reason };
  if (verdict && verdict !== 'finished') return { ending: 'failed', failure: verdict };
  // A CLI that hangs after its final event has still done the work.
  if (verdict === 'finished' && (exit.exitCode === 0 || exit.ending === 'idle')) {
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
  return { ending: 'failed', failure: failureOfExit(request, exit) };
}

function withRemedy({ agent }: AgentRequest, end: RunEnd): RunEnd {
  const { product } = ADAPTERS[agent.cli];
  if (!product || end.failure?.trouble?.kind !== 'auth') return end;
  const cause = oneLine(end.failure.message, STDERR_CHARACTERS);
  return {
    ...end,
    failure: troubled('auth', `${cause} (Check the key and its credit, or ${product.howToLogIn}.)`),
  };
}

function failureOfExit({ agent }: AgentRequest, { exitCode, printed, stderr }: Exit): RunFailure {
  const said = lastCharacters(stderr, STDERR_CHARACTERS);
  const how = exitCode === null ? 'was ended by a signal' : `exited with code ${exitCode}`;
  const message = `${programName(agent)} ${how} before it finished${said ? `: ${said}` : '.'}`;
  // A `command` agent may work in silence. Only its caller can see whether it changed anything.
  const neverStarted = !printed && exitCode !== null && agent.cli !== 'command';
  return neverStarted ? troubled('unavailable', message) : plainFailure(message);
}

function lastCharacters(text: string, max: number): string {
  const whole = text.trim();
  // The copy lets go of the megabytes that a slice would keep alive, and mends a character that was cut in two.
  const end = Buffer.from(whole.slice(-max)).toString();
  return plain(whole.length > max ? `…${end}` : end);
}
