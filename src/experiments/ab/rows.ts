import * as z from 'zod';
import { TrialResult } from '../../core/schema/experiment.ts';
import { METRICS } from './compare.ts';
import { ARMS } from './file.ts';

const LeftOut = z.object({ id: z.string(), reason: z.string() });
export type LeftOut = z.infer<typeof LeftOut>;

/** Written each time the command sets to work. The last one says what is reported. */
export const PlanRow = z.object({
  type: z.literal('plan'),
  at: z.string(),
  name: z.string(),
  metric: z.enum(METRICS),
  /** Each arm in a few words. */
  arms: z.record(z.enum(ARMS), z.string()),
  tasks: z.array(z.object({ id: z.string(), landed: z.string() })),
  leftOut: z.array(LeftOut).default([]),
  repetitions: z.number(),
  /** The trials before this row no longer count. */
  fresh: z.boolean(),
});
export type PlanRow = z.infer<typeof PlanRow>;

export const TrialRow = z.object({
  type: z.literal('trial'),
  at: z.string(),
  featureId: z.string(),
  landed: z.string(),
  arm: z.enum(ARMS),
  repetition: z.number(),
  /** Only `passed` and `failed` count towards the result. The others are kept for their cost. */
  ending: z.enum([...TrialResult.shape.ending.options, 'interrupted']),
  attempts: z.number(),
  message: z.string().nullable(),
  durationMs: z.number(),
  /** The sum of the known costs, and whether all were known. */
  costUsd: z.number(),
  costComplete: z.boolean(),
  tokens: z.number().nullable(),
  /** As the agent's CLI reported it. */
  model: z.string().nullable(),
  promptHash: z.string().nullable(),
});
export type TrialRow = z.infer<typeof TrialRow>;

type TrialKey = Pick<TrialRow, 'landed' | 'arm' | 'repetition'>;

export function isJudged({ ending }: TrialRow): boolean {
  return ending === 'passed' || ending === 'failed';
}

/** Returns the function that finds a trial's verdict, if it has one. */
export function verdictsIn(rows: readonly TrialRow[]): (key: TrialKey) => TrialRow | undefined {
  const keyOf = ({ landed, arm, repetition }: TrialKey): string => `${landed} ${arm} ${repetition}`;
  const judged = new Map(rows.filter(isJudged).map((row) => [keyOf(row), row]));
  return (key) => judged.get(keyOf(key));
}
