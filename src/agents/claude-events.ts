import * as z from 'zod';
import type { Usage } from '../core/schema/agent.ts';

const Tokens = z.number().catch(0);

const Block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.looseObject({}) }),
  z.object({ type: z.literal('tool_result'), tool_use_id: z.string(), is_error: z.boolean().nullish() }),
]);

const Message = z.object({
  type: z.enum(['assistant', 'user']),
  message: z.object({ content: z.array(Block.nullable().catch(null)) }),
  /** Set on a message that the CLI wrote in the model's place. */
  error: z.string().nullish(),
});
export type Message = z.infer<typeof Message>;

const Result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).catch([]),
  structured_output: z.looseObject({}).nullable().catch(null),
  api_error_status: z.number().nullish(),
  total_cost_usd: z.number().nullable().catch(null),
  usage: z
    .object({
      input_tokens: z.number(),
      cache_read_input_tokens: Tokens,
      cache_creation_input_tokens: Tokens,
      output_tokens: z.number(),
    })
    .nullable()
    .catch(null),
});
export type Result = z.infer<typeof Result>;

/** What `--output-format stream-json` prints, as far as ctxd reads it. */
export const ClaudeEvent = z.discriminatedUnion('type', [
  z.discriminatedUnion('subtype', [
    z.object({
      type: z.literal('system'),
      subtype: z.literal('init'),
      session_id: z.string(),
      model: z.string().nullish(),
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
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().nullish() }),
  }),
  Message,
  Result,
]);
export type ClaudeEvent = z.infer<typeof ClaudeEvent>;

/** Claude Code counts cached tokens apart from the input. */
export function usageOf({ usage, total_cost_usd }: Result): Usage {
  return {
    inputTokens: usage && usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
    outputTokens: usage?.output_tokens ?? null,
    costUsd: total_cost_usd,
  };
}
