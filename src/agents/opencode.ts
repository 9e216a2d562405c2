import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { isObject, parseObject } from '../core/json.ts';
import type { Agent } from '../core/schema/agent.ts';
import type { Env } from '../process/run.ts';
import { type Adapter, type Call, type Launch, type Listener, option } from './adapter.ts';
import { infrastructureFailure, plainFailure, type RunFailure, transientFailure } from './failure.ts';
import { jsonEvents, logLines } from './lines.ts';
import { isModelKey } from './model-keys.ts';
import { inHome, readSettings } from './settings.ts';
import { ToolCalls, type ToolKinds } from './tools.ts';
import type { Transcript } from './transcript.ts';

const Tool = z.object({
  callID: z.string(),
  tool: z.string(),
  state: z.object({ status: z.string(), input: z.looseObject({}).catch({}), error: z.string().catch('') }),
});
type Tool = z.infer<typeof Tool>;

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
type Step = z.infer<typeof Step>;

const Used = z.object({ cost: z.number(), input: z.number(), cached: z.number(), output: z.number() });
type Used = z.infer<typeof Used>;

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
type Fault = z.infer<typeof Fault>;

/** `--format json` prints more than this. Only what ctxd reads is described. */
const OpencodeEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start'), sessionID: z.string() }),
  z.object({ type: z.literal('text'), sessionID: z.string(), part: z.object({ text: z.string() }) }),
  z.object({ type: z.literal('tool_use'), sessionID: z.string(), part: Tool }),
  z.object({ type: z.literal('step_finish'), sessionID: z.string(), part: Step }),
  z.object({ type: z.literal('error'), sessionID: z.string(), error: Fault }),
]);

const TOOLS: ToolKinds = { read: 'read', edit: 'edit', write: 'edit', bash: 'shell' };

const READ_ONLY_ENV = {
  // The `plan` agent is not enough: it can still write through the shell.
  OPENCODE_PERMISSION: JSON.stringify({ edit: 'deny', bash: 'deny' }),
  // The repository's configuration can start MCP servers.
  OPENCODE_DISABLE_PROJECT_CONFIG: '1',
};

const PLUGIN_FOLDERS = ['.opencode/plugin', '.opencode/plugins'];
const CONFIG_FILES = ['opencode.json', 'opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'];
const REFUSAL = /^The user (has specified a rule|rejected permission)/;
const LOGGED_ERROR = /\berror="((?:[^"\\]|\\.)*)"/;
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export const opencode: Adapter = {
  refusal,
  launch,
  listen,
  reportsCost: true,
  home: {
    copied: ['.config/opencode', '.local/state/opencode'],
    scratch: ['.local/state/opencode/locks'],
    logins: [],
    transcripts: [],
    shared: ['.local/share/opencode'],
    settings: ['.config/opencode/opencode.json', '.config/opencode/opencode.jsonc', 'opencode.json', 'opencode.jsonc'],
  },
  product: {
    npmPackage: 'opencode-ai',
    howToLogIn: 'run `opencode auth login`',
    helpArgs: ['run', '--help'],
    // Each of its many providers has a login of its own, and some need none.
    isLoggedIn: async () => null,
    isOnSubscription,
  },
};

/** opencode loads a repository's plugins whatever it is told, `--pure` included, and a plugin can rewrite a review. */
function refusal({ access, cwd }: Call): string | null {
  if (access === 'write') return null;
  const namesPlugins = (path: string): boolean => /"plugins?"\s*:/.test(readFileSync(join(cwd, path), 'utf8'));
  const present = (paths: string[]): string[] => paths.filter((path) => existsSync(join(cwd, path)));
  const source = present(PLUGIN_FOLDERS)[0] ?? present(CONFIG_FILES).find(namesPlugins);
  if (!source) return null;
  return `opencode would run the plugins in ${source}, which a read-only role must not. Give the role to another CLI in .claude-team.json.`;
}

function launch({ agent, access, task }: Call): Launch {
  const args = [
    ...['run', '--format', 'json', '--auto'],
    // A title saves the request that would make one up.
    ...['--title', `ctxd ${task}`],
    // Only the log tells that opencode is waiting to retry.
    ...['--print-logs', '--log-level', 'ERROR'],
    ...option('--model', agent.model),
  ];
  return { args: [...args, ...agent.args], env: access === 'read' ? READ_ONLY_ENV : {} };
}

function listen(transcript: Transcript): Listener {
  const tools = new ToolCalls(transcript, TOOLS);
  let fault: Fault | undefined;
  let logged: string | undefined;
  let hasSubagents = false;
  let isCutOff = false;

  function onTool({ callID, tool, state }: Tool): void {
    const succeeded = state.status === 'completed';
    hasSubagents ||= tool === 'task';
    tools.start(callID, tool, state.input);
    if (REFUSAL.test(state.error)) tools.refuse(callID, 'A permission rule denies it.');
    else tools.finish(callID, succeeded);
    const patched = [...String(state.input.patchText ?? '').matchAll(PATCHED_FILE)];
    if (succeeded) transcript.edited(patched.map(([, path = '']) => path));
  }

  function addUsage({ cost, ...tokens }: Used): void {
    transcript.addTokens(tokens);
    // opencode reports 0 for a model whose price it does not know.
    transcript.usage.costUsd = (transcript.usage.costUsd ?? 0) + cost || null;
  }

  /** The stream has neither a subagent's steps nor, until it ends, the call that started one. The database has both. */
  async function completeUsage(ask: (args: string[]) => Promise<string | null>): Promise<void> {
    const { sessionId } = transcript;
    if (!(hasSubagents || isCutOff) || !sessionId) return;
    const rows = /^\w+$/.test(sessionId) && (await ask(['db', subagentsQuery(sessionId), '--format', 'json']));
    const used = Used.safeParse(parseObject(rows ? rows.trim().slice(1, -1) : '')).data;
    if (used && used.input + used.output > 0) addUsage(used);
    if (!used || isCutOff) transcript.usage = { ...transcript.usage, partial: true };
  }

  function onStep({ reason, cost, tokens: { input, output, reasoning, cache } }: Step): void {
    addUsage({ cost, input: input + cache.read + cache.write, cached: cache.read, output: output + reasoning });
    // There is no final event: the run is done when its last step is a plain stop.
    transcript.verdict = reason === 'stop' ? 'finished' : null;
  }

  function onLog(line: string): void {
    logged = LOGGED_ERROR.exec(line)?.[1] ?? logged;
    if (logged && line.includes('message="stream error"')) transcript.noteRetry(transientFailure(logged));
  }

  function close(exitCode: number | null): void {
    events.close(exitCode);
    isCutOff = exitCode === null && transcript.verdict === null && transcript.retrying === null;
    if (fault && transcript.verdict !== 'finished') transcript.verdict = classifyError(fault, logged, transcript);
  }

  const events = jsonEvents(OpencodeEvent, (event) => {
    transcript.retrying = null;
    transcript.sessionId = event.sessionID;
    if (event.type === 'text') transcript.say(event.part.text);
    else if (event.type === 'tool_use') onTool(event.part);
    else if (event.type === 'step_finish') onStep(event.part);
    else {
      transcript.verdict = null;
      fault = event.type === 'error' ? event.error : undefined;
    }
  });
  return { stdout: events.stdout, stderr: logLines('level=ERROR ', onLog), close, completeUsage };
}

/** The query gives one row, which sums the sessions below this one at any depth. */
function subagentsQuery(sessionId: string): string {
  return `with recursive below(id) as (
    select id from session where parent_id = '${sessionId}'
    union select session.id from session join below on session.parent_id = below.id
  ) select total(cost) as cost, total(tokens_input + tokens_cache_read + tokens_cache_write) as input,
    total(tokens_cache_read) as cached, total(tokens_output + tokens_reasoning) as output
  from session where id in below`;
}

/** Without a model, ctxd cannot tell which login is used, so all of them must be subscriptions. */
function isOnSubscription({ model }: Agent, env: Env): boolean {
  const logins = readSettings(env.XDG_DATA_HOME ?? inHome(env, '.local/share'), 'opencode/auth.json');
  const providers = model?.split('/').slice(0, 1) ?? Object.keys(logins);
  if (model === null && Object.keys(env).some(isModelKey)) return false;
  return (
    providers.length > 0 &&
    providers.map((name) => logins[name]).every((login) => isObject(login) && login.type === 'oauth')
  );
}

function classifyError({ name, data }: Fault, logged: string | undefined, transcript: Transcript): RunFailure {
  // For such things as an unknown model, the event says only to look in the log.
  const message = (name === 'UnknownError' && logged) || data.message || name;
  if (name === 'ContextOverflowError') return plainFailure(message);
  // OpenAI reports an empty account as a 429.
  if (name === 'ProviderAuthError' || data.responseBody?.includes('insufficient_quota')) {
    return infrastructureFailure('auth', message);
  }
  const retryAtMs = Date.now() + Number(data.responseHeaders?.['retry-after']) * 1000;
  return transcript.failureOf({ message, status: data.statusCode, retryAtMs });
}
