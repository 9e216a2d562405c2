import * as z from 'zod';
import { isObject } from '../core/json.ts';
import type { Env } from '../process/run.ts';
import { type Adapter, type Call, type Launch, type Listener, option } from './adapter.ts';
import { ApiUsage, ClaudeMeter, Quota, Totals } from './claude-usage.ts';
import { infrastructureFailure, outage, plainFailure, type RunFailure } from './failure.ts';
import { jsonEvents } from './lines.ts';
import { inHome, readSettings } from './settings.ts';
import { ToolCalls, type ToolKinds } from './tools.ts';
import type { Transcript } from './transcript.ts';

const Block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.looseObject({}) }),
  z.object({ type: z.literal('tool_result'), tool_use_id: z.string(), is_error: z.boolean().nullish() }),
]);

const Message = z.object({
  type: z.enum(['assistant', 'user']),
  message: z.object({
    id: z.string().nullable().catch(null),
    usage: ApiUsage,
    content: z.array(Block.nullable().catch(null)),
  }),
  /** The CLI sets this on a message that it wrote in the model's place. */
  error: z.string().nullish(),
});
type Message = z.infer<typeof Message>;

const Result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).catch([]),
  structured_output: z.looseObject({}).nullable().catch(null),
  api_error_status: z.number().nullish(),
  terminal_reason: z.string().catch(''),
  ...Totals.shape,
});
type Result = z.infer<typeof Result>;

/** `ClaudeEvent` is what `--output-format stream-json` prints, as far as ctxd reads it. */
const ClaudeEvent = z.discriminatedUnion('type', [
  z.discriminatedUnion('subtype', [
    z.object({
      type: z.literal('system'),
      subtype: z.literal('init'),
      session_id: z.string(),
      model: z.string().nullish(),
      apiKeySource: z.string().nullish(),
    }),
    z.object({
      type: z.literal('system'),
      subtype: z.literal('api_retry'),
      error: z.string(),
      error_status: z.number().nullish(),
    }),
  ]),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: Quota,
  }),
  Message,
  Result,
]);
type ClaudeEvent = z.infer<typeof ClaudeEvent>;

const ACCESS = {
  // Skipping permissions altogether is refused to root.
  write: ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
  // Without the last two flags, the repository's hooks and MCP servers would run.
  read: [
    '--permission-mode',
    'dontAsk',
    '--tools',
    'Read,Grep,Glob',
    '--setting-sources',
    'user',
    '--strict-mcp-config',
  ],
};

const TOOLS: ToolKinds = { Read: 'read', Edit: 'edit', Write: 'edit', NotebookEdit: 'edit', Bash: 'shell' };
/** A budget of 0 is refused as bad usage. */
const SMALLEST_BUDGET_USD = 0.0001;
/** Tests must be able to listen on loopback. */
const OWN_SANDBOX = {
  sandbox: { enabled: true, autoAllowBashIfSandboxed: true, network: { allowLocalBinding: true } },
};
const ANSWER_TOOL = 'StructuredOutput';
const BILLED_VARIABLE = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))$/;

export const claude: Adapter = {
  launch,
  listen,
  // After SIGTERM it prints no result, and so no cost.
  stopSignal: 'SIGINT',
  reportsCost: true,
  home: {
    copied: ['.claude', '.claude.json'],
    scratch: [
      '.local/state/claude',
      ...'backups debug file-history history.jsonl ide paste-cache plans session-env sessions shell-snapshots tasks todos'
        .split(' ')
        .map((name) => `.claude/${name}`),
    ],
    logins: ['.claude/.credentials.json'],
    transcripts: ['.claude/projects'],
    shared: [],
    settings: ['.claude/settings.json', '.claude/settings.local.json'],
  },
  product: {
    npmPackage: '@anthropic-ai/claude-code',
    howToLogIn: 'run `claude auth login`',
    helpArgs: ['--help'],
    // A version without the command would take these words for a prompt, and be paid to answer it.
    isLoggedIn: async ({ help, succeeds }) => (/^ +auth\b/m.test(help) ? succeeds(['auth', 'status']) : null),
    billedKey: (env) => ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY'].find((name) => env[name]) ?? null,
    isOnSubscription: (_agent, env) => isOnSubscription(env),
  },
};

/** A Mac keeps the login in its keychain, so the account is read from the file that every system has. */
function isOnSubscription(env: Env): boolean {
  const settings = readSettings(env.CLAUDE_CONFIG_DIR ?? inHome(env, '.claude'), 'settings.json');
  const variables = Object.entries({ ...env, ...(isObject(settings.env) ? settings.env : {}) });
  if (settings.apiKeyHelper || variables.some(([name, value]) => value && BILLED_VARIABLE.test(name))) return false;
  if (env.CLAUDE_CODE_OAUTH_TOKEN) return true;
  const { oauthAccount, primaryApiKey } = readSettings(env.CLAUDE_CONFIG_DIR ?? inHome(env), '.claude.json');
  return !primaryApiKey && isObject(oauthAccount) && /subscription/.test(String(oauthAccount.billingType));
}

function launch({ agent, access, schema, maxUsd, ownSandbox }: Call): Launch {
  const args = [
    ...['--print', '--output-format', 'stream-json', '--verbose'],
    ...ACCESS[access],
    ...option('--settings', ownSandbox ? JSON.stringify(OWN_SANDBOX) : null),
    ...option('--model', agent.model),
    ...option('--json-schema', schema && JSON.stringify(schema)),
    ...option('--max-budget-usd', maxUsd === null ? null : Math.max(maxUsd, SMALLEST_BUDGET_USD)),
  ];
  return { args: [...args, ...agent.args] };
}

function listen(transcript: Transcript): Listener {
  const tools = new ToolCalls(transcript, TOOLS);
  const meter = new ClaudeMeter(transcript);
  let interruption: RunFailure | null = null;
  let errorCode: string | null = null;
  let resetsAtMs: number | null = null;

  function failureOf(code: string | null, status: number | null | undefined, message: string): RunFailure {
    if (code === 'authentication_failed' || code === 'billing_error') return infrastructureFailure('auth', message);
    if (code === 'rate_limit') return infrastructureFailure('rate_limit', message, resetsAtMs);
    if (code === 'server_error' || (code === 'unknown' && !status)) return outage(message);
    return transcript.failureOf({ message, status });
  }

  function onMessage({ type, message, error }: Message): void {
    if (type === 'assistant') errorCode = error ?? null;
    if (error) return;
    meter.noteReply(message.id, message.usage);
    // An interruption is told as a user's message, and is no progress.
    if (type === 'assistant') transcript.retrying = null;
    for (const block of message.content) {
      if (block?.type === 'text' && type === 'assistant') transcript.say(block.text);
      if (block?.type === 'tool_use' && block.name !== ANSWER_TOOL) tools.start(block.id, block.name, block.input);
      if (block?.type === 'tool_result') tools.finish(block.tool_use_id, !block.is_error);
    }
  }

  function onResult(result: Result): void {
    meter.noteTotals(result);
    if (!result.is_error && result.subtype === 'success') {
      transcript.verdict = 'finished';
      transcript.text = result.result || transcript.text;
      transcript.answer = result.structured_output ?? undefined;
      return;
    }
    const message = result.errors.join(' ') || result.result || `Claude Code ended with ${result.subtype}.`;
    const status = result.api_error_status;
    const isApiError = (errorCode || status) && errorCode !== 'max_output_tokens';
    if (result.terminal_reason.startsWith('aborted')) interruption = plainFailure(message);
    else transcript.verdict = isApiError ? failureOf(errorCode, status, message) : plainFailure(message);
  }

  function onSystem(event: Extract<ClaudeEvent, { type: 'system' }>): void {
    if (event.subtype === 'init') {
      transcript.sessionId = event.session_id;
      transcript.model = event.model ?? null;
      meter.noteKey(event.apiKeySource);
      return;
    }
    const cause = event.error_status ? `status ${event.error_status} (${event.error})` : 'no connection';
    transcript.retry(failureOf(event.error, event.error_status, `Claude Code's request failed: ${cause}.`));
  }

  const events = jsonEvents(ClaudeEvent, (event) => {
    if (event.type === 'result') onResult(event);
    else if (event.type === 'system') onSystem(event);
    else if (event.type === 'rate_limit_event') {
      const { status, resetsAt } = event.rate_limit_info;
      resetsAtMs = status === 'rejected' && resetsAt ? resetsAt * 1000 : null;
      meter.noteQuota(event.rate_limit_info);
    } else onMessage(event);
  });

  function close(exitCode: number | null): void {
    events.close(exitCode);
    // Where ctxd stopped the run, its own reason is the better one.
    if (exitCode !== null && interruption) transcript.verdict = interruption;
  }

  return { stdout: events.stdout, close };
}
