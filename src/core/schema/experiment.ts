import * as z from 'zod';
import { ContextSettings } from './context.ts';
import { Spec } from './feature.ts';
import { Gates } from './outcome.ts';

const common = {
  id: z.string(),
  /** The job reads no commit but these. */
  commits: z.array(z.string()),
  agent: z.string(),
  /** With null, the agent keeps its own model. */
  model: z.string().nullable(),
  /** The job's agent runs may cost this much together. */
  maxUsd: z.number().nullable(),
};

/** A replay takes a landed feature back to before its first attempt. */
export const Replay = z.object({
  spec: Spec,
  base: z.string(),
  /** Only the pins are read from the commit that it landed as. */
  landed: z.string(),
  gates: Gates,
  /** These features were passing then. */
  earlier: z.array(Spec.pick({ id: true, verification: true, expect: true, pins: true })),
});
export type Replay = z.infer<typeof Replay>;

/** Like any job, it is plain data and complete in itself, so that another machine can run it. */
export const ExperimentJob = z.discriminatedUnion('task', [
  z.object({
    task: z.literal('trial'),
    ...common,
    replay: Replay,
    context: ContextSettings,
    /** The arm puts these in place of the repository's files. A null text removes one. */
    files: z.array(z.object({ path: z.string(), text: z.string().nullable() })),
    attempts: z.number(),
  }),
  z.object({
    task: z.literal('measure'),
    ...common,
    /** The agent may read this commit's files. */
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
  /** A trial that did not pass says why. */
  message: z.string().nullable(),
  durationMs: z.number(),
});
export type TrialResult = z.infer<typeof TrialResult>;

export const MeasureResult = z.object({
  task: z.literal('measure'),
  /** The text is all that the model wrote. */
  text: z.string(),
  error: z.string().nullable(),
});
export type MeasureResult = z.infer<typeof MeasureResult>;

export const ExperimentResult = z.discriminatedUnion('task', [TrialResult, MeasureResult]);
export type ExperimentResult = z.infer<typeof ExperimentResult>;
