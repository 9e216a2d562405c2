import * as z from 'zod';
import { ContextSettings } from './context.ts';
import { Spec } from './feature.ts';
import { Gates } from './outcome.ts';

const common = {
  id: z.string(),
  /** Every commit that the job reads. */
  commits: z.array(z.string()),
  agent: z.string(),
  /** Null keeps the agent's own. */
  model: z.string().nullable(),
  /** The most that the job's agent runs may cost together. */
  maxUsd: z.number().nullable(),
};

/** A landed feature as it stood before its first attempt. */
export const Replay = z.object({
  spec: Spec,
  /** The commit to start from. */
  base: z.string(),
  /** The commit that it landed as. Only its pins are read from there. */
  landed: z.string(),
  gates: Gates,
  /** The features that were passing then. */
  earlier: z.array(Spec.pick({ id: true, verification: true, expect: true, pins: true })),
});
export type Replay = z.infer<typeof Replay>;

/** One unit of an experiment: plain data, complete in itself. */
export const ExperimentJob = z.discriminatedUnion('task', [
  z.object({
    task: z.literal('trial'),
    ...common,
    replay: Replay,
    context: ContextSettings,
    /** What the arm puts in place of the repository's files. Null removes one. */
    files: z.array(z.object({ path: z.string(), text: z.string().nullable() })),
    attempts: z.number(),
  }),
  z.object({
    task: z.literal('measure'),
    ...common,
    /** The files that the agent may read. */
    commit: z.string(),
    prompt: z.object({ text: z.string(), hash: z.string() }),
    featureId: z.string().nullable(),
    /** Which of a model's calls this is, from 1. */
    run: z.number(),
    timeoutSeconds: z.number(),
  }),
]);
export type ExperimentJob = z.infer<typeof ExperimentJob>;
export type TrialJob = Extract<ExperimentJob, { task: 'trial' }>;
export type MeasureJob = Extract<ExperimentJob, { task: 'measure' }>;

export const TrialResult = z.object({
  task: z.literal('trial'),
  /** `unfit`: the feature cannot be replayed. `over_budget`: `maxUsd` cut it short. Neither says anything of the arm. */
  ending: z.enum(['passed', 'failed', 'unfit', 'over_budget']),
  /** Spent or won. */
  attempts: z.number(),
  /** Why it did not pass. */
  message: z.string().nullable(),
  durationMs: z.number(),
});
export type TrialResult = z.infer<typeof TrialResult>;

export const MeasureResult = z.object({
  task: z.literal('measure'),
  /** All that the model wrote. */
  text: z.string(),
  /** Why the call failed, if it did. */
  error: z.string().nullable(),
});
export type MeasureResult = z.infer<typeof MeasureResult>;

export const ExperimentResult = z.discriminatedUnion('task', [TrialResult, MeasureResult]);
export type ExperimentResult = z.infer<typeof ExperimentResult>;
