import * as z from 'zod';
import type { Call, Listener } from './adapter.ts';
import { answerAtEnd } from './answer.ts';
import { ApiUsage, ClaudeMeter, Quota, Totals } from './claude-usage.ts';
import { infrastructureFailure, outage, plainFailure, type RunFailure } from './failure.ts';
import { jsonEvents } from './lines.ts';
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

/** `--output-format stream-json` prints more than this. Only what ctxd reads is described. */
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

const TOOLS: ToolKinds = { Read: 'read', Edit: 'edit', Write: 'edit', NotebookEdit: 'edit', Bash: 'shell' };
const ANSWER_TOOL = 'StructuredOutput';
/** After its final answer, the CLI has this long to run its hooks and exit. */
const EXIT_GRACE_MS = 5000;
const NEEDS_A_PERSON =
  /^(authentication_failed|billing_error|cloud_credential_error|oauth_org_not_allowed|account_on_hold)$/;
/** The CLI goes on with its old token when it cannot reach the login's server. A login that was refused reads otherwise. */
const REFRESH_FAILED = /OAuth (access )?token has expired|temporary network issue/i;
export function listen(transcript: Transcript, { env }: Call): Listener {
  const tools = new ToolCalls(transcript, TOOLS);
  const meter = new ClaudeMeter(transcript);
  let interruption: RunFailure | null = null;
  let errorCode: string | null = null;
  let resetsAtMs: number | null = null;
  let backgroundTasks = 0;
  let hasAnswered = false;

  function classifyError(code: string | null, status: number | null | undefined, message: string): RunFailure {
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
    else transcript.verdict = isApiError ? classifyError(errorCode, status, message) : plainFailure(message);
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
    transcript.retry(classifyError(event.error, event.error_status, `Claude Code's request failed: ${cause}.`));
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
