import * as z from 'zod';
import { KINDS } from '../kinds.ts';

export const Phase = z.enum(['specify', 'prove', 'implement', 'rule', 'verify', 'review', 'land']);
export type Phase = z.infer<typeof Phase>;

export const BlockReason = z.enum([
  'attempts_exhausted',
  'stuck',
  'already_green',
  'no_verifier',
  'needs_approval',
  'agent_blocked',
  'review_rejected',
  'review_failed',
  'budget',
  'dependency',
  'regressed',
  'undone',
  'manual',
]);
export type BlockReason = z.infer<typeof BlockReason>;

/** A pin captures a verifier file by content, so that no Worker can change it. */
export const Pin = z.object({
  path: z.string(),
  mode: z.string(),
  blob: z.string(),
  /** SHA-256 of the content, for the receipt. */
  digest: z.string(),
  hidden: z.boolean(),
  /** The target's tip at the capture shows whether a person has committed to the file since. */
  capturedAt: z.string(),
  /** Without this, a person pinned it. */
  by: z.literal('planner').optional(),
});
export type Pin = z.infer<typeof Pin>;

/** A person, a task list or the Planner asks for a feature with a draft. Only the behaviour is needed. */
export const Draft = z.object({
  id: z.string().optional(),
  behavior: z.string(),
  verification: z.string().nullish(),
  kind: z.enum(KINDS).optional(),
  dependsOn: z.array(z.string()).optional(),
  priority: z.number().optional(),
  /** Paths from the top of the checkout. */
  pin: z.array(z.string()).optional(),
  hidden: z.array(z.string()).optional(),
  expect: z.string().nullish(),
  allow: z.array(z.string()).optional(),
  scope: z.array(z.string()).optional(),
  agent: z.string().nullish(),
  notes: z.array(z.string()).optional(),
  claimedDone: z.boolean().optional(),
  source: z.string().nullish(),
  plan: z.string().optional(),
  journey: z.literal(true).optional(),
});
export type Draft = z.infer<typeof Draft>;

/** An import remembers this of an entry, to know it again and to tell the file's edits from a person's. */
export const Origin = z.object({
  /** All features of one task list share this, wherever its file moves. */
  list: z.string(),
  format: z.string(),
  file: z.string().nullable(),
  /** A list may have a name for itself, such as Ralph's branch. */
  title: z.string().optional(),
  /** The feature may not have been able to keep the id that the entry has in the file. */
  key: z.string().nullable(),
  /** Each field that the file gave, and each note, is remembered as a digest. */
  fields: z.record(z.string(), z.string()),
  notes: z.array(z.string()),
  /** The entry named these pins, and the checkout did not have them. */
  lacking: z.object({ pin: z.array(z.string()), hidden: z.array(z.string()) }).optional(),
});
export type Origin = z.infer<typeof Origin>;

/**
 * Groundwork is the Planner's edits to files that are not pinned: deleted tests, manifests, runner settings and Rust's
 * inline tests. They are a commit on `base`, and the Worker starts from it.
 */
export const Groundwork = z.object({ base: z.string(), commit: z.string() });
export type Groundwork = z.infer<typeof Groundwork>;

/** A spec says what was asked for, and nothing of how far the feature has come. */
export const Spec = z.object({
  id: z.string(),
  behavior: z.string(),
  verification: z.string().nullable(),
  kind: z.enum(KINDS),
  dependsOn: z.array(z.string()),
  priority: z.number(),
  pins: z.array(Pin),
  expect: z.string().nullable(),
  allow: z.array(z.string()),
  scope: z.array(z.string()),
  agent: z.string().nullable(),
  /** Notes are prose for the Planner and the Worker, and never reach a shell. */
  notes: z.array(z.string()),
  /** A task list called it done. That is only a claim until its verifier has run. */
  claimedDone: z.boolean(),
  /** An imported feature names its source, such as an issue's URL. */
  source: z.string().nullable(),
  origin: Origin.optional(),
  /** An agent wrote the behaviour, and a person only let it into the queue. */
  suggested: z.literal(true).optional(),
  /** The Planner chose the kind or wrote the verification, so neither carries a person's authority. */
  planned: z.enum(['kind', 'verification']).optional(),
  groundwork: Groundwork.optional(),
  /** The feature belongs to this plan. */
  plan: z.string().optional(),
  /** Its test goes through the plan's whole requirement, and may be green at once. */
  journey: z.literal(true).optional(),
});
export type Spec = z.infer<typeof Spec>;

/** A suggestion joins the queue only on a person's word. */
export const Suggestion = z.object({ id: z.string(), from: z.string().nullable(), draft: Draft });
export type Suggestion = z.infer<typeof Suggestion>;

/** The Planner's `assumption` holds until a person gives an `answer`. */
export const Question = z.object({ question: z.string(), assumption: z.string(), answer: z.string().optional() });
export type Question = z.infer<typeof Question>;

/** A plan's features share this. It has the id of the one-off job that made it. */
export const Plan = z.object({
  id: z.string(),
  requirement: z.string(),
  brief: z.string(),
  questions: z.array(Question),
});
export type Plan = z.infer<typeof Plan>;
