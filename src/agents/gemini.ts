import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { readIfReadable } from '../files/read.ts';
import { isWithin, realPaths } from '../process/mounts.ts';
import type { Env } from '../process/run.ts';
import { type Adapter, type Call, type Launch, type Listener, option } from './adapter.ts';
import { infrastructureFailure, plainFailure, type RunFailure, retryDelayEnd, transientFailure } from './failure.ts';
import { jsonEvents, logLines, MESSAGE_BYTES } from './lines.ts';
import { inHome, readSettings } from './settings.ts';
import { ToolCalls, type ToolKinds } from './tools.ts';
import type { Transcript } from './transcript.ts';

const TOOLS: ToolKinds = { read_file: 'read', replace: 'edit', write_file: 'edit', run_shell_command: 'shell' };

const Result = z.object({
  type: z.literal('result'),
  status: z.string(),
  error: z.object({ message: z.string() }).nullish(),
  stats: z
    .object({ input_tokens: z.number(), cached: z.number().catch(0), output_tokens: z.number() })
    .nullable()
    .catch(null),
});

const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), session_id: z.string(), model: z.string().nullish() }),
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: z.string() }),
  z.object({ type: z.literal('tool_use'), tool_id: z.string(), tool_name: z.string(), parameters: z.looseObject({}) }),
  z.object({
    type: z.literal('tool_result'),
    tool_id: z.string(),
    status: z.string(),
    error: z.object({ type: z.string(), message: z.string() }).nullable().catch(null),
  }),
  z.object({ type: z.literal('error'), message: z.string() }),
  Result,
]);

const GoogleLogin = z.object({ security: z.object({ auth: z.object({ selectedType: z.literal('oauth-personal') }) }) });

/** Plan mode is denied too, because leaving it switches a headless run to `yolo`. */
const READ_ONLY_POLICY = `[[rule]]
toolName = ["write_file", "replace", "run_shell_command", "enter_plan_mode"]
decision = "deny"
priority = 999
`;

/** A tool that a policy denies altogether is never registered. */
const REFUSALS = ['policy_violation', 'tool_not_registered', 'path_not_in_workspace'];
/** Google ended personal logins in June 2026. What is left needs a key, Vertex AI or a Cloud project with a licence. */
const ACCOUNT =
  /\b(GEMINI_API_KEY|GOOGLE_API_KEY|GOOGLE_CLOUD_PROJECT(_ID)?|gemini-api-key|vertex-ai|compute-default-credentials|gateway)\b/;

const EXIT_NOT_LOGGED_IN = 41;
/** After an API error, the exit code is the HTTP status modulo 256. */
const HTTP_STATUSES = [400, 401, 402, 403, 404, 408, 413, 429, 500, 502, 503, 504, 529];

export const gemini: Adapter = {
  launch,
  listen,
  reportsCost: false,
  home: {
    copied: ['.gemini'],
    scratch: ['.gemini/history'],
    logins: ['oauth_creds.json', 'gemini-credentials.json', 'mcp-oauth-tokens.json'].map((name) => `.gemini/${name}`),
    transcripts: ['.gemini/tmp'],
    shared: [],
    settings: ['.gemini/settings.json', '.gemini/.env'],
  },
  product: {
    npmPackage: '@google/gemini-cli',
    howToLogIn: 'set GEMINI_API_KEY, since personal Google logins have ended',
    helpArgs: ['--help'],
    // A login file proves nothing, and no command tells.
    isLoggedIn: async ({ env }) => (env.GEMINI_API_KEY ? true : null),
    lacksAccount,
    isOnSubscription: (_agent, env) => GoogleLogin.safeParse(readSettings(geminiHome(env), 'settings.json')).success,
  },
};

function launch(call: Call): Launch {
  const { agent, access, prompt, file, ownSandbox } = call;
  // On stdin, each `@word` is taken for a file and rewritten. The messages of a loaded session are left as they are.
  const session = prompt.includes('@') ? file('session.json', sessionWith(prompt)) : null;
  const input = session ? 'Do the task above.' : prompt;
  const common = [
    ...['--output-format', 'stream-json', '--skip-trust'],
    ...option('--model', agent.model),
    ...option('--session-file', session),
  ];
  if (access === 'write') {
    const env = {
      ...(ownSandbox && { GEMINI_SANDBOX: 'sandbox-exec' }),
      ...(trustsCheckout(call) && { GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
    };
    return { args: [...common, '--approval-mode', 'yolo', ...agent.args], input, env };
  }
  // The flag replaces the user's own policies, so they are named again.
  const policies = [file('read-only.toml', READ_ONLY_POLICY), ...realPaths([join(geminiHome(call.env), 'policies')])];
  const readOnly = [...policies.flatMap((path) => ['--policy', path]), '--approval-mode', 'default'];
  return {
    args: [...common, ...readOnly, ...agent.args],
    input,
    // Settings load before --skip-trust takes effect, so this keeps out the repository's hooks and MCP servers.
    env: { GEMINI_CLI_TRUST_WORKSPACE: 'false' },
  };
}

function sessionWith(prompt: string): string {
  // A message that starts with `/` or `?` would be left out as a command.
  const message = { id: randomUUID(), timestamp: new Date(), type: 'user', content: [{ text: `Task:\n\n${prompt}` }] };
  return JSON.stringify({ sessionId: randomUUID(), projectHash: 'ctxd', messages: [message] });
}

/** A project's settings, with its denied tools and MCP servers, load only in a trusted folder. The nearest rule decides. */
function trustsCheckout({ checkout, env }: Call): boolean {
  if (!checkout || env.GEMINI_CLI_TRUST_WORKSPACE) return false;
  const rules = readSettings(env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(geminiHome(env), 'trustedFolders.json'));
  const [nearest] = Object.entries(rules)
    .filter(([path, level]) =>
      realPaths([level === 'TRUST_PARENT' ? dirname(path) : path]).some((folder) => isWithin(checkout, folder)),
    )
    .toSorted(([a], [b]) => b.length - a.length);
  return nearest !== undefined && nearest[1] !== 'DO_NOT_TRUST';
}

function listen(transcript: Transcript): Listener {
  const tools = new ToolCalls(transcript, TOOLS);
  // A message comes in pieces, and is over when anything else arrives.
  let message = '';
  let lastError = 'Gemini CLI reported an error.';
  let result: z.infer<typeof Result> | undefined;

  function endMessage(): void {
    if (message) transcript.say(message);
    message = '';
  }

  const events = jsonEvents(Event, (event) => {
    if (event.type !== 'message' || message.length > MESSAGE_BYTES) endMessage();
    transcript.retrying = null;
    if (event.type === 'message') message += event.content;
    else if (event.type === 'tool_use') tools.start(event.tool_id, event.tool_name, event.parameters);
    else if (event.type === 'tool_result' && event.error && REFUSALS.includes(event.error.type))
      tools.refuse(event.tool_id, event.error.message);
    else if (event.type === 'tool_result') tools.finish(event.tool_id, event.status === 'success');
    else if (event.type === 'error') lastError = event.message;
    else if (event.type === 'result') result = event;
    else {
      transcript.sessionId = event.session_id;
      transcript.model = event.model ?? null;
    }
  });

  function close(exitCode: number | null): void {
    events.close(exitCode);
    endMessage();
    if (exitCode === EXIT_NOT_LOGGED_IN)
      transcript.verdict = infrastructureFailure('auth', 'Gemini CLI is not logged in.');
    if (!result) return;
    const { stats, status, error } = result;
    if (stats) transcript.addTokens({ input: stats.input_tokens, cached: stats.cached, output: stats.output_tokens });
    transcript.verdict =
      status === 'success' ? 'finished' : classifyError(error?.message ?? lastError, exitCode, transcript);
  }

  function onLog(line: string): void {
    if (/^Attempt \d+ failed/.test(line)) transcript.retry(transientFailure(line));
  }

  return { stdout: events.stdout, stderr: logLines('Attempt ', onLog), close };
}

function classifyError(message: string, exitCode: number | null, transcript: Transcript): RunFailure {
  if (!message.startsWith('[API Error')) return plainFailure(message);
  const status = HTTP_STATUSES.find((candidate) => candidate % 256 === exitCode);
  return transcript.failureOf({ message, status, retryAtMs: retryDelayEnd(message) });
}

function geminiHome(env: Env): string {
  return join(env.GEMINI_CLI_HOME ?? inHome(env), '.gemini');
}

function lacksAccount(env: Env): boolean {
  const files = ['settings.json', '.env', '../.env'].map((name) => readIfReadable(join(geminiHome(env), name)));
  return !ACCOUNT.test([...Object.keys(env).filter((name) => env[name]), ...files].join('\n'));
}
