import * as z from 'zod';
import { Groundwork, Pin } from './feature.ts';

/** `blob` is the path's new content and `before` its old one. Null stands for a file that is not there. */
export const Edit = z.object({ path: z.string(), blob: z.string().nullable(), before: z.string().nullish() });
export type Edit = z.infer<typeof Edit>;

/** Each of these is a reason why an edit does not land on green checks alone. */
export const EditKind = z.enum([
  'test',
  'harness',
  'steering',
  'deletion',
  'large',
  'suppression',
  'detector',
  'source',
]);
export type EditKind = z.infer<typeof EditKind>;

export const ProtectedEdit = Edit.extend({
  kind: EditKind,
  /** An edit of the Worker's that the Planner has accepted counts as the Planner's. */
  by: z.enum(['worker', 'planner', 'person']),
  /** The checks are red without it and the other edits of its author. */
  needed: z.boolean(),
  /** It holds the feature's own test, so the feature cannot land without it. */
  verifies: z.boolean(),
  /** An `open` edit lands only if the Critic confirms it. */
  status: z.enum(['open', 'approved', 'left_out']),
  /** The deleted test has moved here. */
  movedTo: z.string().optional(),
});
export type ProtectedEdit = z.infer<typeof ProtectedEdit>;

export const ChangedFile = z.object({
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted']),
  /** The change adds these packages to this manifest. */
  dependencies: z.array(z.string()).optional(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** The candidate changes or deletes these test files of a feature that has landed. */
export const AffectedFeature = z.object({ featureId: z.string(), paths: z.array(z.string()), superseded: z.boolean() });
export type AffectedFeature = z.infer<typeof AffectedFeature>;

export const Strength = z.object({
  /** The verifier had this colour while the changed functions returned at once. Null means that it is unknown. */
  hollow: z.enum(['red', 'green']).nullable(),
  heldOut: z.number(),
  mutants: z.object({
    tried: z.number(),
    survived: z.array(z.object({ file: z.string(), line: z.number(), description: z.string() })),
  }),
});
export type Strength = z.infer<typeof Strength>;

/** Each answer of the Planner's replaces all that it wrote for the feature before. */
export const PlannedTests = z.object({
  verification: z.string().nullable(),
  pins: z.array(Pin),
  groundwork: Groundwork.optional(),
  /** These files were neither tests nor what tests need. */
  dropped: z.array(z.string()),
});
export type PlannedTests = z.infer<typeof PlannedTests>;

/** A test goes back to the Planner for this reason. */
export const Objection = z.object({
  cause: z.enum(['weak', 'green', 'false_red', 'review', 'note', 'no_gates']),
  message: z.string(),
});
export type Objection = z.infer<typeof Objection>;

export const DisputedEdit = Edit.extend({ kind: EditKind, mode: z.string(), digest: z.string() });
export type DisputedEdit = z.infer<typeof DisputedEdit>;

/**
 * The Planner rules on this: a Worker's case against the tests, the output of held-out cases that failed, or a Worker's word
 * that there is nothing to do.
 */
export const Dispute = z.object({
  about: z.enum(['tests', 'held_out', 'done']),
  reason: z.string(),
  edits: z.array(DisputedEdit),
  /** The Worker has built something, which is verified once the tests are settled. */
  hasWork: z.boolean(),
});
export type Dispute = z.infer<typeof Dispute>;

/** A feature that is blocked as `needs_approval` waits for a person's yes to this. */
export const Hold = z.discriminatedUnion('about', [
  z.object({ about: z.literal('edits'), edits: z.array(Edit) }),
  z.object({ about: z.literal('secret'), edits: z.array(Edit) }),
  z.object({ about: z.literal('dispute'), edits: z.array(DisputedEdit), hasWork: z.boolean() }),
  z.object({ about: z.literal('weak_test') }),
  z.object({ about: z.literal('message') }),
]);
export type Hold = z.infer<typeof Hold>;
