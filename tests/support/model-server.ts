import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { DIALECTS, type Dialect, type Reply } from './model-dialects.ts';

/** One turn of the model, in terms that every CLI understands. */
export type Step =
  | { read: string }
  | { write: string; content: string }
  | { shell: string }
  | { tool: string; input: object }
  | { say: string }
  | { tool: string; input: object }
  | { answer: object }
  | { status: number; message?: string; error?: object; headers?: Record<string, string> };

export interface ModelRequest {
  dialect: string;
  body;
  /** Every string in the request, joined: the prompt, and what the tools gave back. */
  text: string;
  /** How many tool calls this conversation has made so far. Each run of a CLI starts at 0. */
  turn: number;
}

/** A list gives one step for each request, and its last step repeats. */
export type Script = Step[] | ((request: ModelRequest) => Step | Promise<Step>);

/** A scripted model on 127.0.0.1, for Claude Code, Codex, Gemini CLI and opencode. It closes when the test ends. */
export async function modelServer(script: Script, headers: Record<string, string> = {}) {
  const requests: ModelRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const path = incoming.url.split('?')[0];
    const [name, dialect] = Object.entries(DIALECTS).find(([, { route }]) => path.endsWith(route)) ?? [];
    const body = dialect && (await json(incoming).catch(() => null));
    if (!body) return void response.writeHead(404).end();
    const request = { dialect: name, body, text: stringsIn(body).join('\n'), turn: dialect.turn(body) };
    requests.push(request);
    const step = Array.isArray(script) ? script[Math.min(requests.length, script.length) - 1] : await script(request);
    if ('status' in step) refuse(response, dialect, step);
    else stream(response, dialect.events(replyOf(step, dialect, request), `${requests.length}`, body.model), headers);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A script that plays these steps from the start in every run of a CLI. */
export function eachRun(steps: Step[]) {
  return ({ turn }: ModelRequest) => steps[Math.min(turn, steps.length - 1)];
}

function replyOf(step: Step, dialect: Dialect, request: ModelRequest): Reply {
  if ('read' in step) return dialect.read(step.read);
  if ('write' in step) return dialect.write(step.write, step.content);
  if ('shell' in step) return dialect.shell(step.shell);
  if ('tool' in step) return step;
  if ('say' in step) return { text: step.say };
  if ('tool' in step) return step;
  const hasAnswerTool = request.body.tools?.some((tool) => tool.name === 'StructuredOutput');
  return hasAnswerTool ? { tool: 'StructuredOutput', input: step.answer } : { text: JSON.stringify(step.answer) };
}

function refuse(response: ServerResponse, dialect: Dialect, { status, message = 'Refused.', error, headers }) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ error: { ...dialect.errorFields?.(status), message, ...error } }));
}

function stream(response: ServerResponse, events, headers) {
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers });
  for (const event of events) {
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  }
  response.end();
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return value && typeof value === 'object' ? Object.values(value).flatMap(stringsIn) : [];
}
