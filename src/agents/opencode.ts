import { z } from 'zod';
import { type Adapter, type Call, type Launch, type Listener, option } from './adapter.ts';
import { jsonEvents } from './lines.ts';
import { ToolCalls, type ToolKinds } from './tools.ts';
import type { Transcript } from './transcript.ts';
import { type Failure, plainFailure, troubled } from './trouble.ts';

const TOOLS: ToolKinds = { read: 'read', edit: 'edit', write: 'edit', bash: 'shell' };

const READ_ONLY_ENV = {
  // The `plan` agent is not enough: it can still write through the shell.
  OPENCODE_PERMISSION: JSON.stringify({ edit: 'deny', bash: 'deny' }),
  // The repository's configuration can start plugins and MCP servers.
  OPENCODE_DISABLE_PROJECT_CONFIG: '1',
};

const Tool = z.object({
  callID: z.string(),
  tool: z.string(),
  state: z.object({ status: z.string(), input: z.looseObject({}).catch({}) }),
});

const Step = z.object({
  reason: z.string(),
  cost: z.number(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
});

const Fault = z.object({
  name: z.string(),
  data: z
    .object({
      message: z.string().optional(),
      statusCode: z.number().optional(),
      responseHeaders: z.record(z.string(), z.string()).optional(),
      responseBody: z.string().optional(),
    })
    .catch({}),
});

const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start'), sessionID: z.string() }),
  z.object({ type: z.literal('text'), sessionID: z.string(), part: z.object({ text: z.string() }) }),
  z.object({ type: z.literal('tool_use'), sessionID: z.string(), part: Tool }),
  z.object({ type: z.literal('step_finish'), sessionID: z.string(), part: Step }),
  z.object({ type: z.literal('error'), sessionID: z.string(), error: Fault }),
]);

const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export const opencode: Adapter = {
  launch,
  listen,
  reportsCost: true,
  homePaths: ['.local/share/opencode', '.local/state/opencode', '.cache/opencode', '.config/opencode'],
  product: {
    npmPackage: 'opencode-ai',
    howToLogIn: 'run `opencode auth login`',
    helpArgs: ['run', '--help'],
    // Each of its many providers has a login of its own, and some need none.
    isLoggedIn: async () => null,
  },
};

function launch({ agent, access, task }: Call): Launch {
  // A title saves the request that would make one up.
  const args = ['run', '--format', 'json', '--auto', '--title', `ctxd ${task}`, ...option('--model', agent.model)];
  return { args: [...args, ...agent.args], env: access === 'read' ? READ_ONLY_ENV : {} };
}

function listen(transcript: Transcript): Listener {
  const tools = new ToolCalls(transcript, TOOLS);

  function onTool({ callID, tool, state }: z.infer<typeof Tool>): void {
    const succeeded = state.status === 'completed';
    tools.start(callID, tool, state.input);
    tools.finish(callID, succeeded);
    const patched = [...String(state.input.patchText ?? '').matchAll(PATCHED_FILE)];
    if (succeeded) transcript.edited(patched.map(([, path = '']) => path));
  }

  function onStep({ reason, cost, tokens }: z.infer<typeof Step>): void {
    const { inputTokens, outputTokens, costUsd } = transcript.usage;
    transcript.usage = {
      inputTokens: (inputTokens ?? 0) + tokens.input + tokens.cache.read + tokens.cache.write,
      outputTokens: (outputTokens ?? 0) + tokens.output + tokens.reasoning,
      // It reports 0 for a model whose price it does not know.
      costUsd: (costUsd ?? 0) + cost || null,
    };
    // There is no final event: the run is done when its last step is a plain stop.
    transcript.verdict = reason === 'stop' ? 'finished' : null;
  }

  return jsonEvents(Event, (event) => {
    transcript.sessionId = event.sessionID;
    if (event.type === 'text') transcript.say(event.part.text);
    else if (event.type === 'tool_use') onTool(event.part);
    else if (event.type === 'step_finish') onStep(event.part);
    else if (event.type === 'error') transcript.verdict = failureOf(event.error, transcript);
    else transcript.verdict = null;
  });
}

function failureOf({ name, data }: z.infer<typeof Fault>, transcript: Transcript): Failure {
  const message = data.message ?? name;
  if (name === 'ContextOverflowError') return plainFailure(message);
  // OpenAI reports an empty account as a 429.
  if (name === 'ProviderAuthError' || data.responseBody?.includes('insufficient_quota'))
    return troubled('auth', message);
  const retryAtMs = Date.now() + Number(data.responseHeaders?.['retry-after']) * 1000;
  return transcript.failureOf({ message, status: data.statusCode, retryAtMs });
}
