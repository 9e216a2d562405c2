import * as z from 'zod';
import type { Transcript } from './transcript.ts';

const Tokens = z.number().catch(0);

export const ApiUsage = z
  .object({
    input_tokens: z.number(),
    cache_read_input_tokens: Tokens,
    cache_creation_input_tokens: Tokens,
    output_tokens: z.number(),
  })
  .nullable()
  .catch(null);
type ApiUsage = NonNullable<z.infer<typeof ApiUsage>>;

const ModelUsage = z.object({
  inputTokens: z.number(),
  cacheReadInputTokens: Tokens,
  cacheCreationInputTokens: Tokens,
  outputTokens: z.number(),
});

/** In a result, `usage` covers the main conversation alone, and the other two cover subagents too. */
export const Totals = z.object({
  usage: ApiUsage,
  modelUsage: z.record(z.string(), ModelUsage).catch({}),
  total_cost_usd: z.number().nullable().catch(null),
});

export const Quota = z.object({
  status: z.string(),
  resetsAt: z.number().nullish(),
  isUsingOverage: z.boolean().catch(false),
});

/** Keeps the transcript's usage up to date, so that a run that ends without a result still counts. */
export class ClaudeMeter {
  /** Each block of a reply repeats that reply's usage. */
  private readonly replies = new Set<string>();
  private usesKey = false;

  constructor(private readonly transcript: Transcript) {}

  noteKey(source: string | null | undefined): void {
    this.usesKey = Boolean(source) && source !== 'none';
    if (this.usesKey) this.transcript.billed = true;
  }

  /** Only a subscription has a quota. A run that once slipped past it counts as billed in full. */
  noteQuota({ isUsingOverage, resetsAt }: z.infer<typeof Quota>): void {
    const { transcript } = this;
    if (isUsingOverage) transcript.extraUsage = { until: resetsAt ? new Date(resetsAt * 1000).toJSON() : null };
    transcript.billed = this.usesKey || transcript.extraUsage !== undefined;
  }

  noteReply(id: string | null, usage: ApiUsage | null): void {
    if (id === null || usage === null || this.replies.has(id)) return;
    this.replies.add(id);
    this.add(usage);
    // A reply is printed before its output is counted, and without a price.
    this.transcript.usage.partial = true;
  }

  noteTotals({ usage, modelUsage, total_cost_usd }: z.infer<typeof Totals>): void {
    const models = Object.values(modelUsage).map((model) => ({
      input_tokens: model.inputTokens,
      cache_read_input_tokens: model.cacheReadInputTokens,
      cache_creation_input_tokens: model.cacheCreationInputTokens,
      output_tokens: model.outputTokens,
    }));
    this.transcript.usage = { inputTokens: null, outputTokens: null, costUsd: total_cost_usd };
    this.transcript.cachedTokens = undefined;
    for (const part of models.length > 0 ? models : [usage]) if (part) this.add(part);
  }

  /** Claude Code counts cached tokens apart from the input. */
  private add(part: ApiUsage): void {
    const input = part.input_tokens + part.cache_read_input_tokens + part.cache_creation_input_tokens;
    this.transcript.addTokens({ input, cached: part.cache_read_input_tokens, output: part.output_tokens });
  }
}
