import { realpathSync } from 'node:fs';
import * as z from 'zod';
import { MINUTE_MS } from '../core/limits.ts';
import type { Env } from '../process/run.ts';
import { type Adapter, type Call, type Launch, type Listener, option } from './adapter.ts';
import { answerAtEnd, dropForcedNulls, strictSchema } from './answer.ts';
import { infrastructureFailure, outage, type RunFailure, retryDelayEnd } from './failure.ts';
import { jsonEvents, logLines } from './lines.ts';
import { inHome, readSettings } from './settings.ts';
import { ToolCalls, unwrapShell } from './tools.ts';
import type { Transcript } from './transcript.ts';

const Item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('agent_message'), text: z.string() }),
  z.object({ type: z.literal('reasoning') }),
  z.object({ type: z.literal('command_execution'), id: z.string(), command: z.string(), status: z.string() }),
  z.object({ type: z.literal('file_change'), changes: z.array(z.object({ path: z.string() })), status: z.string() }),
  z.object({ type: z.literal('mcp_tool_call'), server: z.string(), tool: z.string() }),
  z.object({ type: z.literal('web_search'), query: z.string() }),
]);

const Usage = z.object({
  input_tokens: z.number(),
  cached_input_tokens: z.number().catch(0),
  output_tokens: z.number(),
});

const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({ type: z.enum(['item.started', 'item.completed']), item: Item }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal('turn.completed'),
    usage: Usage.nullable().catch(null),
  }),
]);

const Config = z.object({
  model_provider: z.string().catch('openai'),
  projects: z.record(z.string(), z.object({ trust_level: z.string().optional() })).catch({}),
});

const REJECTED_COMMAND = /`(.*)` (rejected: .*?|requires approval.*?)\\"\)/;
const RETRY = /^Reconnecting\.\.\. [^(]*\((.*)\)$/s;

export const codex: Adapter = {
  launch,
  listen,
  reportsCost: false,
  home: {
    copied: ['.codex'],
    scratch: ['tmp', '.tmp', 'log', 'history.jsonl', 'shell_snapshots', 'archived_sessions'].map(
      (name) => `.codex/${name}`,
    ),
    logins: ['.codex/auth.json', '.codex/.credentials.json'],
    transcripts: ['.codex/sessions'],
    shared: [],
    settings: ['.codex/config.toml'],
  },
  product: {
    npmPackage: '@openai/codex',
    howToLogIn: 'run `codex login`',
    helpArgs: ['exec', '--help'],
    async isLoggedIn({ agent, env, succeeds }) {
      // The status knows neither this variable nor the key of another provider.
      if (env.CODEX_API_KEY) return true;
      return hasOwnProvider(agent.args, env) ? null : succeeds(['login', 'status']);
    },
    billedKey: (env) => (env.CODEX_API_KEY ? 'CODEX_API_KEY' : null),
    isOnSubscription({ args }, env) {
      const { auth_mode, tokens, OPENAI_API_KEY } = readSettings(codexHome(env), 'auth.json');
      const isChatGpt = auth_mode ? auth_mode === 'chatgpt' : Boolean(tokens) && !OPENAI_API_KEY;
      return isChatGpt && !hasOwnProvider(args, env);
    },
  },
};

function launch(call: Call): Launch {
  const { agent, schema, access } = call;
  const strict = schema && strictSchema(schema);
  const args = [
    ...['exec', '--json', '--skip-git-repo-check'],
    ...setting('approval_policy="never"'),
    // Without this setting, Codex waits for a lost connection for ever.
    ...setting('features.unbounded_connection_retries=false'),
    ...sandboxArgs(call),
    // What Codex remembered of a Worker's session would instruct the Critic.
    ...setting('features.memories=false'),
    ...trustArgs(call),
    ...option('--model', agent.model),
    ...option('--output-schema', strict && call.file('answer.schema.json', JSON.stringify(strict))),
  ];
  // With no prompt among its arguments, Codex reads stdin.
  return { args: [...args, ...agent.args], needsReadOnlyClone: access === 'read' };
}

function sandboxArgs({ access, sandboxed, writable = [] }: Call): string[] {
  // Codex's sandbox cannot always start inside ours, and then every command fails without an event. Ours takes its place.
  if (sandboxed) return ['--sandbox', 'danger-full-access'];
  if (access === 'read') return ['--sandbox', 'read-only'];
  // Without the network, a test cannot even listen on loopback.
  const network = setting('sandbox_workspace_write.network_access=true');
  return ['--sandbox', 'workspace-write', ...network, ...writable.flatMap((folder) => ['--add-dir', folder])];
}

/** A project's configuration, rules, hooks and MCP servers load only if it is trusted, and trust goes by its path. */
function trustArgs({ access, cwd, checkout = cwd, env }: Call): string[] {
  const level = access === 'read' ? 'untrusted' : readConfig(env).projects[checkout]?.trust_level;
  if (!level) return [];
  return setting(`projects={${JSON.stringify(realpathSync(cwd))}={trust_level=${JSON.stringify(level)}}}`);
}

function readConfig(env: Env): z.infer<typeof Config> {
  return Config.parse(readSettings(codexHome(env), 'config.toml'));
}

function setting(assignment: string): string[] {
  return ['--config', assignment];
}

function listen(transcript: Transcript, { schema }: Call): Listener {
  const tools = new ToolCalls(transcript, { shell: 'shell' });

  function onItem(item: z.infer<typeof Item>, completed: boolean): void {
    transcript.retrying = null;
    if (item.type === 'command_execution') {
      if (completed && item.status === 'declined') tools.refuse(item.id, '');
      else if (completed) tools.finish(item.id, item.status === 'completed');
      else tools.start(item.id, 'shell', { command: unwrapShell(item.command) });
    }
    if (!completed) return;
    if (item.type === 'agent_message') transcript.say(item.text);
    if (item.type === 'mcp_tool_call') transcript.useTool(`${item.server}.${item.tool}`, '');
    if (item.type === 'web_search') transcript.useTool(item.type, item.query);
    if (item.type === 'file_change') {
      const paths = item.changes.map(({ path }) => transcript.relativePath(path) ?? path);
      transcript.useTool('apply_patch', paths.join(', '));
      if (item.status === 'completed') transcript.edited(paths);
    }
  }

  function onError(message: string): void {
    const cause = RETRY.exec(message)?.[1];
    // When WebSockets fail, Codex goes on over HTTPS.
    if (!cause || cause.includes('url: ws')) return;
    const failure = classifyError(cause, transcript);
    if (failure.trouble?.kind === 'auth') transcript.retry(failure);
    else transcript.noteRetry(failure);
  }

  function onCompleted(usage: z.infer<typeof Usage> | null): void {
    transcript.verdict = 'finished';
    if (usage)
      transcript.addTokens({
        input: usage.input_tokens,
        cached: usage.cached_input_tokens,
        output: usage.output_tokens,
      });
    if (!schema) return;
    transcript.answer = answerAtEnd(transcript.text).answer;
    dropForcedNulls(transcript.answer, schema);
  }

  /** A call that Codex refuses gets no event, only a line in the log. */
  function onToolError(line: string): void {
    const [, command, reason = ''] = REJECTED_COMMAND.exec(line) ?? [];
    if (command) transcript.refuse(`shell ${unwrapShell(command)}`, reason);
    else if (line.includes('patch rejected'))
      transcript.refuse('apply_patch', line.slice(line.indexOf('patch rejected')));
  }

  const events = jsonEvents(Event, (event) => {
    if (event.type === 'thread.started') transcript.sessionId = event.thread_id;
    else if (event.type === 'error') onError(event.message);
    else if (event.type === 'turn.failed') transcript.verdict = classifyError(event.error.message, transcript);
    else if (event.type === 'turn.completed') onCompleted(event.usage);
    else onItem(event.item, event.type === 'item.completed');
  });
  return { ...events, stderr: logLines('ERROR codex_core::tools::router', onToolError) };
}

function codexHome(env: Env): string {
  return env.CODEX_HOME ?? inHome(env, '.codex');
}

function hasOwnProvider(args: string[], env: Env): boolean {
  if (args.some((word) => /provider|^--oss|^--profile|^-p$/.test(word))) return true;
  return readConfig(env).model_provider !== 'openai';
}

const LIMITED = /usage limit|rate limit/i;
const NEEDS_A_PERSON = /^Quota exceeded|^Missing environment variable|out of credits|(sign|log) in again|access token/i;
const OVERLOADED = /high demand|at capacity/i;
const STATUS = /(?:unexpected status|last status:) (\d{3})/;
/** Codex gives local time: "11:31 AM" for today, "Jan 2nd, 2027 9:05 PM" for another day. */
const RESET_TIME = /try again at (?:(\w{3} \d{1,2})\w\w(, \d{4}) )?(\d{1,2}:\d\d [AP]M)/i;

/** Codex reports an error as prose, with no code. */
function classifyError(message: string, transcript: Transcript): RunFailure {
  const status = Number(STATUS.exec(message)?.[1]) || null;
  if (!status && LIMITED.test(message)) return infrastructureFailure('rate_limit', message, resetTime(message));
  if (!status && NEEDS_A_PERSON.test(message)) return infrastructureFailure('auth', message);
  return OVERLOADED.test(message) ? outage(message) : transcript.failureOf({ message, status });
}

function resetTime(message: string): number | null {
  const match = RESET_TIME.exec(message);
  if (!match) return retryDelayEnd(message);
  const [, day, year, time] = match;
  // The seconds are not shown, so the limit may last to the end of that minute.
  return Date.parse(`${day ? day + year : new Date().toDateString()} ${time}`) + MINUTE_MS;
}
