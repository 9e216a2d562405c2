import {
  type ClientContext,
  client,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
  type StopReason,
  type Stream,
  type ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { isObject } from '../core/json.ts';
import type { Call } from './adapter.ts';
import { infrastructureFailure, plainFailure, type RunFailure, retryDelayEnd } from './failure.ts';
import { MESSAGE_BYTES } from './lines.ts';
import type { Transcript } from './transcript.ts';

const AUTH_REQUIRED = -32000;
const READING_KINDS = ['read', 'search', 'think'];
const WRITING_KINDS = ['edit', 'delete', 'move'];
const MAX_OPEN_CALLS = 1000;
/** The protocol has no codes for a model's errors, so most agents pass on only the provider's words. */
const STATUS_BY_WORDS: [RegExp, number][] = [
  [/\b429\b|rate.?limit|usage limit|quota/i, 429],
  [/\b40[13]\b|unauthori[sz]ed|(incorrect|invalid)\W+(x-)?api.key/i, 401],
  [/\b5(0[0234]|29)\b|overloaded|service unavailable/i, 503],
];

/** Runs one prompt in a new session. It returns false if the agent went away before it had said how that ended. */
export async function runSession(stream: Stream, transcript: Transcript, call: Call): Promise<boolean> {
  const updates = new Updates(transcript);
  try {
    const reason = await client({ name: 'ctxd' })
      .onNotification('session/update', ({ params }) => updates.apply(params.update))
      .onRequest('session/request_permission', ({ params }) => updates.decide(params, call.access))
      .connectWith(stream, (agent) => prompt(agent, transcript, call));
    transcript.verdict = reason === 'end_turn' ? 'finished' : plainFailure(`The agent ended its turn with ${reason}.`);
  } catch (error) {
    if (error instanceof RequestError) transcript.verdict = classifyError(error, transcript, call);
  }
  updates.end();
  return transcript.verdict !== null;
}

async function prompt(agent: ClientContext, transcript: Transcript, call: Call): Promise<StopReason> {
  // ctxd offers no files and no terminal, so the agent uses its own, inside the sandbox.
  await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  const { sessionId, configOptions } = await agent.request('session/new', { cwd: call.cwd, mcpServers: [] });
  transcript.sessionId = sessionId;
  const { model } = call.agent;
  if (model !== null) {
    const choice = configOptions?.find(({ category }) => category === 'model');
    if (!choice) throw new RequestError(0, 'It offers no choice of model over ACP. Move `model` into its `args`.');
    await agent.request('session/set_config_option', { sessionId, configId: choice.id, value: model });
  }
  const response = await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: call.prompt }] });
  return response.stopReason;
}

function classifyError({ code, message, data }: RequestError, transcript: Transcript, { agent }: Call): RunFailure {
  const details = isObject(data) && typeof data.details === 'string' ? ` ${data.details}` : '';
  const said = `${message}${details}`;
  const text = `Agent "${agent.name}" failed: ${said}`;
  if (code === AUTH_REQUIRED) return infrastructureFailure('auth', `${text} (Run it once and log in.)`);
  const status = code >= 400 && code < 600 ? code : STATUS_BY_WORDS.find(([words]) => words.test(said))?.[1];
  return transcript.failureOf({ message: text, status, retryAtMs: retryDelayEnd(said) });
}

class Updates {
  /** A message comes in pieces, and is over when a tool is called. */
  private message = '';
  private readonly open = new Map<string, { call: ToolCallUpdate; isShown: boolean }>();

  constructor(private readonly transcript: Transcript) {}

  apply(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      if (this.message.length > MESSAGE_BYTES) this.end();
      this.message += update.content.text;
    }
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') this.follow(update);
    // An agent reports 0 for a model whose price it does not know.
    if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD' && update.cost.amount > 0)
      this.transcript.usage = { ...this.transcript.usage, costUsd: update.cost.amount };
  }

  /** Only options for this one call are chosen, since the others would change the user's own settings. */
  decide({ toolCall, options }: RequestPermissionRequest, access: Call['access']): RequestPermissionResponse {
    const call = this.follow({ ...toolCall, status: 'in_progress' });
    const isAllowed = access === 'write' || READING_KINDS.includes(call.kind ?? '');
    const option = options.find(({ kind }) => kind === (isAllowed ? 'allow_once' : 'reject_once'));
    if (!isAllowed || !option) {
      this.open.delete(call.toolCallId);
      const reason = isAllowed ? 'The agent offered no way to allow it just once.' : 'This role only reads.';
      this.transcript.refuse(`${call.kind ?? 'other'} ${this.describe(call)}`, reason);
    }
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }

  end(): void {
    this.transcript.say(this.message);
    this.message = '';
  }

  /** An update holds only what has changed. A call is shown when it starts to run, since its input may come late. */
  private follow(update: ToolCallUpdate): ToolCallUpdate {
    this.end();
    const { toolCallId, status } = update;
    const known = this.open.get(toolCallId);
    const call = {
      toolCallId,
      kind: update.kind ?? known?.call.kind,
      title: update.title ?? known?.call.title,
      rawInput: update.rawInput ?? known?.call.rawInput,
      locations: update.locations ?? known?.call.locations,
    };
    const isShown = known?.isShown || (status ?? 'pending') !== 'pending';
    if (isShown && !known?.isShown && call.title) this.transcript.useTool(call.kind ?? 'other', this.describe(call));
    if (status === 'completed') this.noteFiles(call);
    if (status === 'completed' || status === 'failed') this.open.delete(toolCallId);
    else if (known || this.open.size < MAX_OPEN_CALLS) this.open.set(toolCallId, { call, isShown });
    return call;
  }

  private describe(call: ToolCallUpdate): string {
    const path = call.locations?.[0]?.path;
    return commandOf(call) ?? (path && this.transcript.relativePath(path)) ?? call.title ?? '';
  }

  private noteFiles({ kind, locations }: ToolCallUpdate): void {
    const paths = locations?.map(({ path }) => path) ?? [];
    if (kind === 'read' && paths.length > 0) this.transcript.read(paths);
    if (WRITING_KINDS.includes(kind ?? '')) this.transcript.edited(paths);
  }
}

function commandOf({ rawInput }: ToolCallUpdate): string | undefined {
  return isObject(rawInput) && typeof rawInput.command === 'string' ? rawInput.command : undefined;
}
