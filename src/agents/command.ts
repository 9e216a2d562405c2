import * as z from 'zod';
import type { JsonObject } from '../core/json.ts';
import { AgentError } from '../core/schema/agent.ts';
import { TailBuffer } from '../process/buffers.ts';
import type { Adapter, Listener } from './adapter.ts';
import { answerOnLastLine } from './answer.ts';
import { infrastructureFailure, plainFailure } from './failure.ts';
import { Lines, MESSAGE_BYTES } from './lines.ts';
import type { Transcript } from './transcript.ts';

const SHOWN_LINE_BYTES = 16 * 1024;
const LAST_WORDS_BYTES = 256 * 1024;
const SESSION_ID_CHARACTERS = 500;

const Amount = z.number().nonnegative().nullable().catch(null);

/** Any answer may add these fields. A malformed part is unknown, and does not cost the rest. */
const Report = z.object({
  usage: z.object({ inputTokens: Amount, outputTokens: Amount, costUsd: Amount }).nullable().catch(null),
  filesRead: z.array(z.string()).nullable().catch(null),
  sessionId: z.string().trim().min(1).max(SESSION_ID_CHARACTERS).nullable().catch(null),
  error: z
    .object({ kind: AgentError.shape.kind, message: z.string().catch(''), retryAt: z.string().catch('') })
    .nullable()
    .catch(null),
});

const ERROR_WORDS = { rate_limit: 'a rate limit', auth: 'a failed login', unavailable: 'that it is unavailable' };

/** Runs any program, with the prompt on stdin and the answer on the last line of stdout. */
export const command: Adapter = {
  launch: ({ agent }) => ({ args: agent.args }),
  listen: (transcript, { task }) => listen(transcript, task === 'measure'),
  reportsCost: null,
  home: null,
};

function listen(transcript: Transcript, measuring: boolean): Listener {
  const output = new TailBuffer(MESSAGE_BYTES);
  const lines = new Lines((line) => transcript.show(line), SHOWN_LINE_BYTES);
  return {
    stdout(chunk) {
      output.push(chunk);
      // Splitting a flood into lines would cost more than reading it.
      if (transcript.hasRoom) lines.push(chunk.subarray(-SHOWN_LINE_BYTES));
    },
    close(exitCode) {
      lines.flush();
      const end = output.text(LAST_WORDS_BYTES);
      // Only a measured text or a very long last line needs all that was kept.
      const text = measuring || !end.trimEnd().includes('\n') ? output.text() : end;
      const { prose, answer } = answerOnLastLine(text);
      transcript.answer = answer;
      if (measuring) transcript.text = answer && isOnlyReport(answer) ? prose : text;
      else transcript.text = prose.trim() ? prose : text;
      if (exitCode === 0) transcript.verdict = 'finished';
      if (measuring && output.overflowed) {
        transcript.verdict = plainFailure(`It printed more than the ${MESSAGE_BYTES} bytes that can be measured.`);
      }
      if (answer) applyReport(transcript, answer);
    },
  };
}

/** The text being measured may itself end in JSON. */
function isOnlyReport(answer: JsonObject): boolean {
  return 'usage' in answer && Object.keys(answer).every((key) => key in Report.shape);
}

function applyReport(transcript: Transcript, answer: JsonObject): void {
  const { usage, filesRead, sessionId, error } = Report.parse(answer);
  if (usage) transcript.usage = usage;
  if (filesRead) transcript.read(filesRead);
  transcript.sessionId = sessionId;
  if (!error) return;
  const message = error.message || `The agent reported ${ERROR_WORDS[error.kind]}.`;
  transcript.verdict = infrastructureFailure(error.kind, message, Date.parse(error.retryAt));
}
