import { PassThrough } from 'node:stream';
import type { AnyMessage } from '@agentclientprotocol/sdk';
import { parseObject } from '../core/json.ts';
import type { Adapter, Call, Listener } from './adapter.ts';
import { Lines, MESSAGE_BYTES } from './lines.ts';
import type { Transcript } from './transcript.ts';

/** After its turn, an agent has this long to notice that stdin is closed. */
const EXIT_GRACE_MS = 2000;
/** Beyond this many unread messages, notifications are dropped, so that a flood cannot fill the memory. */
const MAX_UNREAD = 10_000;

/** Runs any agent that speaks the Agent Client Protocol on stdin and stdout. */
export const acp: Adapter = {
  refusal,
  launch: ({ agent, access }) => ({ args: agent.args, needsReadOnlyClone: access === 'read' }),
  listen,
  reportsCost: null,
  home: null,
};

/** The protocol leaves it to the agent whether to ask before it writes, so only the sandbox can stop it. */
function refusal({ agent, access, sandboxed }: Call): string | null {
  if (access === 'write' || sandboxed) return null;
  return `Agent "${agent.name}" speaks ACP, and only ctxd's sandbox can keep such an agent read-only. Turn the sandbox on, or give the role to another CLI in .claude-team.json.`;
}

function listen(transcript: Transcript, call: Call): Listener {
  const input = new PassThrough();
  const writable = new WritableStream<AnyMessage>({
    write: (message) => void (input.writable && input.write(`${JSON.stringify(message)}\n`)),
  });
  let incoming: ReadableStreamDefaultController<AnyMessage> | null = null;
  const readable = new ReadableStream<AnyMessage>(
    {
      start(controller) {
        incoming = controller;
      },
      cancel() {
        incoming = null;
      },
    },
    { highWaterMark: MAX_UNREAD },
  );
  // Some agents print their log on stdout too.
  const onLine = (line: string): void => {
    const message = parseObject(line);
    if (message?.jsonrpc !== '2.0') return;
    if ('id' in message || (incoming?.desiredSize ?? 0) > 0) incoming?.enqueue(message as AnyMessage);
  };
  const lines = new Lines(onLine, MESSAGE_BYTES, '{');

  // The SDK is loaded only for those who use it.
  const settled = import('./acp-session.ts').then(async ({ runSession }) => {
    const hasEnded = await runSession({ readable, writable }, transcript, call);
    input.end();
    if (hasEnded) setTimeout(() => transcript.conclude(), EXIT_GRACE_MS).unref();
  });
  return {
    input,
    settled,
    stdout: (chunk) => lines.push(chunk),
    close() {
      lines.flush();
      incoming?.close();
    },
  };
}
