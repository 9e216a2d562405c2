import * as z from 'zod';
import { Drift, DriftClaim } from './drift.ts';
import { BlockReason, Phase, Plan, Spec, Suggestion } from './feature.ts';
import { AgentRun, Candidate, Failure, Outcome, PauseReason, RunSpend, Work } from './outcome.ts';
import { ReviewPhase, SkillQuestion } from './skill.ts';
import { Dispute, Hold, Objection, ProtectedEdit } from './tests.ts';

/** Work that is no feature. It shares the one workspace, and runs between a feature's steps. */
export const OneOffJob = z.discriminatedUnion('task', [
  z.object({ task: z.literal('decompose'), requirement: z.string() }),
  z.object({ task: z.literal('find-gaps'), planId: z.string() }),
  z.object({ task: z.literal('dispatch'), agent: z.string(), instruction: z.string() }),
  z.object({
    task: z.literal('review'),
    /** Without a base, the whole of `commit` is reviewed. */
    base: z.string().nullable(),
    commit: z.string(),
    intent: z.string(),
    authors: z.array(z.string()),
    phase: ReviewPhase.optional(),
    /** The review can be limited to these files and folders. */
    paths: z.array(z.string()).optional(),
    /** Its findings become suggestions. */
    suggest: z.boolean().optional(),
  }),
  z.object({ task: z.literal('judge-drift'), agent: z.string(), commit: z.string(), claims: z.array(DriftClaim) }),
  z.object({ task: z.literal('order-skills'), questions: z.array(SkillQuestion) }),
  z.object({
    task: z.literal('recheck'),
    featureIds: z.array(z.string()),
    /** Their commits have left the target. Nobody waits for this job, so it stays queued until it has a result. */
    owed: z.boolean().optional(),
  }),
  z.object({
    task: z.literal('undo'),
    featureIds: z.array(z.string()),
    withDependents: z.boolean().optional(),
    /** The `commit-msg` hook has chosen or edited this message. */
    message: z.string().optional(),
    /** This commit has passed its checks, so landing is the next step. */
    verified: Candidate.optional(),
    /** The target has moved this often while the undo was being verified. */
    rebuilds: z.number().optional(),
  }),
]);
export type OneOffJob = z.infer<typeof OneOffJob>;
export type OneOffOf<Name extends OneOffJob['task']> = Extract<OneOffJob, { task: Name }>;

export const Task = z.enum([
  ...Phase.options,
  'decompose',
  'find-gaps',
  'dispatch',
  'order-skills',
  'judge-drift',
  'recheck',
]);
export type Task = z.infer<typeof Task>;

/** A step belongs either to a feature or to a one-off job. */
export const Step = z.object({
  task: Task,
  featureId: z.string().nullable(),
  errandId: z.string().nullable(),
  agent: z.string().nullable(),
  attempt: z.number().nullable(),
});
export type Step = z.infer<typeof Step>;

export const Pause = z.object({
  reason: PauseReason,
  message: z.string(),
  until: z.string().nullable(),
  /** A `red_baseline` pause names its gate. */
  command: z.string().optional(),
});
export type Pause = z.infer<typeof Pause>;

/** Only a verifier that ctxd itself ran on a commit can make a feature pass. */
export const Verdict = z.object({ commit: z.string(), command: z.string(), exitCode: z.literal(0) });
export type Verdict = z.infer<typeof Verdict>;

export const SkipReason = z.enum(['disabled', 'critic_self', 'not_code_changing', 'no_commit']);
export type SkipReason = z.infer<typeof SkipReason>;

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });
const featureId = z.string();
const jobId = z.string();
const errandId = z.string();

export const Event = z.discriminatedUnion('type', [
  // `previous` is there when the target was another branch, or had another name, until now.
  event('target_seen', { branch: z.string(), commit: z.string(), previous: z.string().optional() }),
  // It names the team file's keys that changed, and never their values.
  event('team_changed', { keys: z.array(z.string()) }),
  event('paused', Pause.shape),
  event('resumed', {}),
  event('agent_limited', { agent: z.string(), until: z.string() }),
  // `drift` is null once there is none. People are notified only if there is a message.
  event('drift_seen', { drift: Drift.nullable(), message: z.string().nullable() }),

  event('feature_added', { featureId, spec: Spec }),
  event('feature_edited', { featureId, spec: Spec }),
  event('feature_removed', { featureId }),
  event('feature_started', { featureId, phase: Phase }),
  // It steps back for a fix, because a gate is red on the target, or because this prerequisite was undone.
  event('feature_yielded', { featureId, undone: featureId.optional() }),
  event('feature_blocked', { featureId, reason: BlockReason, message: z.string(), hold: Hold.optional() }),
  event('feature_retried', { featureId }),
  // Its verifier is green before any work, so only its pins are left to land.
  event('feature_confirmed', { featureId }),
  event('feature_passed', { featureId, verdict: Verdict, commit: z.string() }),
  // This commit of the target takes the feature back. ctxd made it, or a person did with `git revert`.
  event('feature_undone', { featureId, commit: z.string() }),
  event('feature_rated', { featureId, approved: z.boolean() }),
  event('phase_entered', { featureId, phase: Phase }),
  event('note_added', { featureId, note: z.string() }),
  event('work_saved', { featureId, work: Work, agent: z.string() }),
  event('attempt_failed', { featureId, attempt: z.number(), failure: Failure }),
  // A person has said yes to the feature's hold, whatever it is about.
  event('edits_approved', { featureId }),
  event('edits_left_out', { featureId, edits: z.array(ProtectedEdit) }),
  // With `thenVerify`, the Worker's files are verified against the new test before any Worker runs again.
  event('test_sent_back', { featureId, objection: Objection, thenVerify: z.boolean() }),
  event('test_disputed', { featureId, dispute: Dispute }),
  // The feature `by` has changed this one's tests, or has deleted them, which takes it off the list.
  event('tests_changed', { featureId, by: featureId, paths: z.array(z.string()) }),
  event('feature_superseded', { featureId, by: featureId }),
  event('review_skipped', { featureId: featureId.nullable(), errandId: errandId.nullable(), reason: SkipReason }),

  event('job_started', { jobId, ...Step.shape, escalated: z.literal(true).optional() }),
  // Its result is no longer wanted. It still ends with one of the next two.
  event('job_cancelled', { jobId }),
  event('job_finished', { jobId, ...Step.shape, outcome: Outcome, runs: z.array(AgentRun) }),
  event('job_abandoned', { jobId, ...Step.shape, runs: z.array(AgentRun) }),

  // The result of an `ab` trial or a `measure` call is kept elsewhere, but its cost counts towards the day's budget.
  event('experiment_ran', { runs: z.array(RunSpend) }),

  event('errand_queued', { errandId, errand: OneOffJob }),
  event('errand_ended', { errandId }),
  // It is written again, under the same id, when a person answers its questions.
  event('plan_saved', { plan: Plan }),
  event('standing_notes_set', { notes: z.array(z.string()) }),
  event('suggestion_added', { suggestion: Suggestion }),
  event('suggestion_resolved', { suggestionId: z.string(), addedAs: featureId.nullable() }),
]);
export type Event = z.infer<typeof Event>;
export type EventOf<Type extends Event['type']> = Extract<Event, { type: Type }>;

export const Stamp = z.object({
  seq: z.number(),
  at: z.string(),
  /** The next line belongs to the same write. A write counts whole or not at all. */
  more: z.literal(true).optional(),
});

export type Entry = Event & z.infer<typeof Stamp>;
