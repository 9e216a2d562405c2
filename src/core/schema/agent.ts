import * as z from 'zod';

export const ROLES = ['planner', 'worker', 'verifier', 'critic'] as const;
export type Role = (typeof ROLES)[number];

/** ctxd knows the programs of these. The others need a `command`. */
export const KNOWN_CLIS = ['claude', 'codex', 'gemini', 'opencode'] as const;
export const AGENT_CLIS = [...KNOWN_CLIS, 'acp', 'command'] as const;
export type AgentCli = (typeof AGENT_CLIS)[number];

/** A `command` agent reads its task from `CTXD_TASK`. */
export type AgentTask =
  | 'implement'
  | 'dispatch'
  | 'review'
  | 'decompose'
  | 'specify'
  | 'rule'
  | 'find-gaps'
  | 'order-skills'
  | 'judge-drift'
  | 'measure';

export interface Agent {
  name: string;
  cli: AgentCli;
  model: string | null;
  description: string | null;
  /** `acp` and `command` agents need this. For the others it replaces the program's name. */
  command: string[] | null;
  args: string[];
  env: Record<string, string>;
  fallback: string | null;
  /** This agent takes a feature's attempts after this one's first failure. */
  escalate: string | null;
  /** The team file does not list it: it only fills a role that had no agent. */
  isDefault?: true;
}

/** `inputTokens` includes cached tokens. What the CLI did not report is null, never 0. */
export const Usage = z.object({
  inputTokens: z.number().nullable(),
  outputTokens: z.number().nullable(),
  costUsd: z.number().nullable(),
  /** The run used at least this much, since it was cut short or a subagent's share is unknown. */
  partial: z.literal(true).optional(),
});
export type Usage = z.infer<typeof Usage>;

/** Such a failure is not the feature's fault. `retryAt` is an ISO time, given when waiting is likely to cure it. */
export const AgentError = z.object({
  kind: z.enum(['rate_limit', 'auth', 'unavailable']),
  message: z.string(),
  retryAt: z.string().nullable(),
});
export type AgentError = z.infer<typeof AgentError>;

/** Every adapter reports its agent's progress in these same terms. */
export type AgentEvent = { type: 'text'; text: string } | { type: 'tool'; name: string; detail: string };

/** Every adapter ends with this, whatever its CLI. Paths are relative to the workspace. */
export const AgentResult = z.object({
  /** `finished` needs the CLI's own final event, not just exit 0. */
  ending: z.enum(['finished', 'failed', 'timeout', 'idle', 'cancelled']),
  /** A run that did not finish says why, in plain words. */
  error: z.string().nullable(),
  trouble: AgentError.nullable(),
  /** Only the agent's last words are kept. */
  text: z.string(),
  sessionId: z.string().nullable(),
  model: z.string().nullable(),
  usage: Usage,
  /** This many of the input tokens were read from a cache. */
  cachedTokens: z.number().optional(),
  /** This is false where a subscription covered the run, whose cost is then only notional. */
  billed: z.boolean().optional(),
  /** The subscription was used up, and paid extra usage took over. `until` is when it renews, if the CLI said. */
  extraUsage: z.object({ until: z.string().nullable() }).optional(),
  /** Not every CLI says what it read. */
  filesRead: z.array(z.string()).nullable(),
  filesEdited: z.array(z.string()),
  /** The CLI refused these tool calls, each given as the tool and what it was to work on. */
  refused: z.array(z.string()).optional(),
  toolCalls: z.number(),
  durationMs: z.number(),
});
export type AgentResult = z.infer<typeof AgentResult>;

export interface Prompt {
  text: string;
  /** The hash covers the template and what the caller says shapes it, and never a feature's words. */
  hash: string;
}
