import * as z from 'zod';

export const ContextSettings = z.object({
  strategy: z.enum(['none', 'map', 'ranked', 'command']),
  tokens: z.number(),
  command: z.string().nullable(),
});
export type ContextSettings = z.infer<typeof ContextSettings>;

export const ContextFile = z.object({
  path: z.string(),
  tokens: z.number(),
  reason: z.string(),
  /** Ranges count from 1 and include both ends. An outline has none. */
  lines: z.array(z.tuple([z.number(), z.number()])),
});
export type ContextFile = z.infer<typeof ContextFile>;

const ASCII_PER_TOKEN = 3.5;
/** Makes a three-byte character, as in Chinese, Japanese and Korean, count as one token. */
const EXTRA_BYTE_WEIGHT = 1.25;

/** Every model has its own tokenizer, so this is an estimate. A text never costs more than the sum of its parts. */
export function estimateTokens(text: string): number {
  const extraBytes = Buffer.byteLength(text) - text.length;
  return Math.ceil((text.length + extraBytes * EXTRA_BYTE_WEIGHT) / ASCII_PER_TOKEN);
}
