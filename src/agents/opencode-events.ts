import * as z from 'zod';

const Tool = z.object({
  callID: z.string(),
  tool: z.string(),
  state: z.object({ status: z.string(), input: z.looseObject({}).catch({}) }),
});
export type Tool = z.infer<typeof Tool>;

const Step = z.object({
  reason: z.string(),
  cost: z.number(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
});
export type Step = z.infer<typeof Step>;

const Fault = z.object({
  name: z.string(),
  data: z
    .object({
      message: z.string().optional(),
      statusCode: z.number().optional(),
      responseHeaders: z.record(z.string(), z.string()).optional(),
      responseBody: z.string().optional(),
    })
    .catch({}),
});
export type Fault = z.infer<typeof Fault>;

/** What `--format json` prints, as far as ctxd reads it. */
export const OpencodeEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start'), sessionID: z.string() }),
  z.object({ type: z.literal('text'), sessionID: z.string(), part: z.object({ text: z.string() }) }),
  z.object({ type: z.literal('tool_use'), sessionID: z.string(), part: Tool }),
  z.object({ type: z.literal('step_finish'), sessionID: z.string(), part: Step }),
  z.object({ type: z.literal('error'), sessionID: z.string(), error: Fault }),
]);
