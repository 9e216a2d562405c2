import * as z from 'zod';
import { isObject } from '../core/json.ts';
import type { Env } from '../process/run.ts';
import { type Adapter, type Call, type Launch, type Listener, option } from './adapter.ts';
import { answerAtEnd } from './answer.ts';
import { readCheckoutSettings } from './claude-settings.ts';
import { ApiUsage, ClaudeMeter, Quota, Totals } from './claude-usage.ts';
import { infrastructureFailure, outage, plainFailure, type RunFailure } from './failure.ts';
import { jsonEvents } from './lines.ts';
import { inHome, readSettings } from './settings.ts';
import { ToolCalls, type ToolKinds } from './tools.ts';
import type { Transcript } from './transcript.ts';

const Block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.looseObject({}) }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    is_error: z.boolean().nullish(),
    content: z.string().catch(''),
  }),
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
  /** A call that a hook or a rule about its path has stopped is marked only here. */
  tool_result_meta: z
    .array(z.object({ id: z.string(), permission_decision: z.object({ decision: z.string() }).nullish() }))
    .catch([]),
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
    z.object({
      type: z.literal('system'),
      subtype: z.literal('permission_denied'),
      tool_use_id: z.string(),
      message: z.string().catch(''),
    }),
    z.object({
      type: z.literal('system'),
      subtype: z.literal('background_tasks_changed'),
      tasks: z.array(z.unknown()),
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
  // Skipping permissions altogether is refused to root. What a Worker did in a worktree of its own would be lost.
  write: ['--permission-mode', 'acceptEdits', '--disallowedTools', 'EnterWorktree', '--allowedTools', 'Bash'],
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
const ENV = {
  // Every job has the same folder, so what a Worker remembered would instruct the Critic and later features.
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  // An `@path` in a diff or a task would have that file attached.
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
};
/** After its final answer, the CLI has this long to run its hooks and exit. */
const EXIT_GRACE_MS = 5000;
const NEEDS_A_PERSON =
  /^(authentication_failed|billing_error|cloud_credential_error|oauth_org_not_allowed|account_on_hold)$/;
/** The CLI goes on with its old token when it cannot reach the login's server. A login that was refused reads otherwise. */
const REFRESH_FAILED = /OAuth (access )?token has expired|temporary network issue/i;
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

function launch(call: Call): Launch {
  const { agent, access, schema, maxUsd, ownSandbox, file } = call;
  const { settings, mcpServers } = readCheckoutSettings(call);
  // These go into files, since they can hold keys and any user can read a command line.
  const servers = Object.keys(mcpServers).length > 0 ? file('mcp.json', JSON.stringify({ mcpServers })) : null;
  const args = [
    ...['--print', '--output-format', 'stream-json', '--verbose'],
    ...ACCESS[access],
    ...option('--mcp-config', servers),
    ...option('--settings', file('settings.json', JSON.stringify({ ...settings, ...(ownSandbox && OWN_SANDBOX) }))),
    ...option('--model', agent.model),
    ...option('--json-schema', schema && JSON.stringify(schema)),
    ...option('--max-budget-usd', maxUsd === null ? null : Math.max(maxUsd, SMALLEST_BUDGET_USD)),
  ];
  return { args: [...args, ...agent.args], env: ENV };
}

function listen(transcript: Transcript, { env }: Call): Listener {
  const tools = new ToolCalls(transcript, TOOLS);
  const meter = new ClaudeMeter(transcript);
  let interruption: RunFailure | null = null;
  let errorCode: string | null = null;
  let resetsAtMs: number | null = null;
  let backgroundTasks = 0;
  let hasAnswered = false;

  function failureOf(code: string | null, status: number | null | undefined, message: string): RunFailure {
    const canRefresh = !env.CLAUDE_CODE_OAUTH_TOKEN && !env.ANTHROPIC_AUTH_TOKEN;
    if (code === 'authentication_failed' && canRefresh && REFRESH_FAILED.test(message))
      return outage(`Claude Code could not refresh its login. ${message}`);
    if (NEEDS_A_PERSON.test(code ?? '')) return infrastructureFailure('auth', message);
    if (code === 'rate_limit') return infrastructureFailure('rate_limit', message, resetsAtMs);
    if (code === 'server_error' || (code === 'unknown' && !status)) return outage(message);
    return transcript.failureOf({ message, status });
  }

  function onMessage({ type, message, error, tool_result_meta }: Message): void {
    if (type === 'assistant') errorCode = error ?? null;
    if (error) return;
    meter.noteReply(message.id, message.usage);
    // An interruption is told as a user's message, and is no progress.
    if (type === 'assistant') transcript.retrying = null;
    for (const block of message.content) {
      if (block?.type === 'text' && type === 'assistant') transcript.say(block.text);
      if (block?.type === 'tool_use' && block.name !== ANSWER_TOOL) tools.start(block.id, block.name, block.input);
      if (block?.type !== 'tool_result') continue;
      const { permission_decision } = tool_result_meta.find(({ id }) => id === block.tool_use_id) ?? {};
      if (permission_decision?.decision === 'reject') tools.refuse(block.tool_use_id, block.content);
      else tools.finish(block.tool_use_id, !block.is_error);
    }
  }

  function onResult(result: Result): void {
    meter.noteTotals(result);
    if (!result.is_error && result.subtype === 'success') {
      transcript.verdict = 'finished';
      transcript.text = result.result || transcript.text;
      transcript.answer = result.structured_output ?? undefined;
      // A turn that ends without an answer may be waiting for a background command, which then starts another.
      hasAnswered = Boolean(transcript.answer ?? answerAtEnd(transcript.text).answer);
      if (hasAnswered) setTimeout(() => transcript.conclude(), backgroundTasks > 0 ? 0 : EXIT_GRACE_MS).unref();
      return;
    }
    const message = result.errors.join(' ') || result.result || `Claude Code ended with ${result.subtype}.`;
    const status = result.api_error_status;
    const isApiError = (errorCode || status) && errorCode !== 'max_output_tokens';
    if (result.terminal_reason.startsWith('aborted')) interruption = plainFailure(message);
    else transcript.verdict = isApiError ? failureOf(errorCode, status, message) : plainFailure(message);
  }

  function onSystem(event: Extract<ClaudeEvent, { type: 'system' }>): void {
    if (event.subtype === 'permission_denied') {
      tools.refuse(event.tool_use_id, event.message);
      return;
    }
    if (event.subtype === 'background_tasks_changed') {
      backgroundTasks = event.tasks.length;
      return;
    }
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
    if (hasAnswered) {
      if (event.type === 'result') meter.noteTotals(event);
      // A further turn must not replace the answer, or change the files that it speaks of.
      if (event.type === 'assistant' || (event.type === 'system' && event.subtype === 'init')) transcript.conclude();
    } else if (event.type === 'result') onResult(event);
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
