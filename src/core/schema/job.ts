import * as z from 'zod';
import type { Role } from './agent.ts';
import { ContextSettings } from './context.ts';
import { DriftClaim } from './drift.ts';
import type { Task } from './events.ts';
import { Pin, Spec } from './feature.ts';
import { Candidate, CheckResult, Failure, Finding, Gates, Green, Stage, VerifierTests } from './outcome.ts';
import { ReviewPhase, Skill, SkillQuestion } from './skill.ts';
import { TestReport } from './test-report.ts';
import { AffectedFeature, ChangedFile, Dispute, Objection, ProtectedEdit, Strength } from './tests.ts';

/** With `gatesOnly` the feature has no verifier of its own, and `command` runs the gates. */
export const Verifier = z.object({
  featureId: z.string(),
  command: z.string(),
  expect: z.string().nullable(),
  gatesOnly: z.boolean().optional(),
});
export type Verifier = z.infer<typeof Verifier>;

/** These settings of the team and the feature widen what counts as a protected edit. */
export const ProtectionRules = z.object({
  /** The checks and the setup run these lines. */
  commands: z.array(z.string()),
  gates: Gates,
  target: z.string().optional(),
  verifier: z.string(),
  globs: z.array(z.string()),
  /** These files are tests whatever their names, because a feature has pinned them. */
  pinned: z.array(z.string()),
  /** The team file names these programs and folders. */
  steering: z.array(z.string()),
  protectsSource: z.boolean(),
});
export type ProtectionRules = z.infer<typeof ProtectionRules>;

/** A variant is the candidate with some edits undone. The earlier features in `superseded` have no test there. */
const Variant = z.object({ tree: z.string(), superseded: z.array(z.string()) });
export type Variant = z.infer<typeof Variant>;

const common = { id: z.string() };
/** A job names its agent and never holds its settings, which may be secret. */
const forAgent = {
  ...common,
  agent: z.string(),
  maxUsd: z.number().nullable(),
  /** This part of the prompt holds the standing notes, and what the feature's plan remembers. */
  memory: z.string(),
};
const forVerifier = { ...common, gates: Gates, greens: z.array(Green), timeoutSeconds: z.number() };
/** `base` is the target's tip, and `tree` holds the files to start from. */
const workspace = { base: z.string(), tree: z.string() };

const forTests = {
  ...forAgent,
  ...workspace,
  /** This is `tree` without anything that the Planner has written. */
  blank: z.string(),
  spec: Spec,
  gates: Gates,
  /** Landed features have pinned these paths. */
  landedPins: z.array(z.string()),
  unusable: z.array(z.string()),
};

/** A job is plain data and complete in itself, so that it can travel through a queue. */
export const Job = z.discriminatedUnion('task', [
  z.object({ task: z.literal('specify'), ...forTests, objection: Objection.nullable() }),
  z.object({ task: z.literal('rule'), ...forTests, dispute: Dispute }),
  z.object({
    task: z.literal('decompose'),
    ...forAgent,
    ...workspace,
    requirement: z.string(),
    existing: z.array(Spec.pick({ id: true, behavior: true })),
    gates: Gates,
    unusable: z.array(z.string()),
  }),
  z.object({ task: z.literal('find-gaps'), ...forAgent, ...workspace, unusable: z.array(z.string()) }),
  z.object({ task: z.literal('judge-drift'), ...forAgent, ...workspace, claims: z.array(DriftClaim) }),
  z.object({ task: z.literal('order-skills'), ...forAgent, ...workspace, questions: z.array(SkillQuestion) }),
  z.object({
    task: z.literal('implement'),
    ...forAgent,
    ...workspace,
    spec: Spec,
    attempt: z.number(),
    /** The attempt's files are kept under this ref. */
    ref: z.string(),
    /** Paths where the Worker's edits never reach the candidate. */
    pinned: z.array(z.string()),
    gates: Gates,
    /** This is `tree` without the Worker's earlier attempts. */
    blank: z.string(),
    rules: ProtectionRules,
    mayChangeNothing: z.boolean(),
    continues: z.boolean(),
    conflicts: z.array(z.string()),
    failure: Failure.nullable(),
    remarks: z.array(z.string()),
    /** The last attempt's Worker said this of its work. */
    summary: z.string(),
    /** These files have changed on the target since that attempt. */
    changedSince: z.array(z.string()),
    attemptsLeft: z.number(),
    messageRefusal: z.string().optional(),
    setup: z.string().nullable(),
    findings: z.array(Finding),
    context: ContextSettings,
  }),
  z.object({
    task: z.literal('dispatch'),
    ...forAgent,
    ...workspace,
    instruction: z.string(),
    ref: z.string(),
    branch: z.string(),
    /** Hidden pins that the target holds. They are not in the workspace, and stay as they are on the branch. */
    hiddenPaths: z.array(z.string()),
  }),
  z.object({
    task: z.literal('prove'),
    ...forVerifier,
    target: z.string(),
    /** The tree is the target with the pins laid over it. */
    tree: z.string(),
    verifier: Verifier,
    pins: z.array(Pin),
    behavior: z.string(),
    mayStartRed: z.boolean(),
  }),
  z.object({
    task: z.literal('verify'),
    ...forVerifier,
    candidate: Candidate,
    /** The `commit-msg` hook is offered these in turn. The first is the candidate's. */
    messages: z.array(z.string()).optional(),
    verifier: Verifier,
    pins: z.array(Pin),
    /**
     * The verifier ran the tests of `before` at `prove`, where the gates that this feature must turn green were red.
     */
    before: TestReport.nullable(),
    redGates: z.array(z.string()),
    /** Only the candidate brings these gates, so the target is never asked to pass them. */
    newGates: z.array(z.string()).default([]),
    earlier: z.array(Verifier),
    verifierTests: z.array(VerifierTests),
    files: z.array(ChangedFile),
    protectedEdits: z.array(ProtectedEdit),
    affected: z.array(AffectedFeature),
    /** These edits only add to the tests. They become protected if they turn out to mask old tests or to be needed. */
    additions: z.array(ProtectedEdit),
    addedCases: z.number(),
    /** The Worker's protected edits and additions are undone here. */
    withoutWorkers: Variant,
    /** Here the tests and all else that is protected are as the target has them. */
    withOldTests: Variant,
    /** The target has the new tests here, and no implementation. */
    testsOnTarget: z.string(),
    /** No test that runs here may be lost. It is null once a person has approved such a loss. */
    testsToCount: z.string().nullable(),
    /** A feature of the kind `test` must leave more tests passing. */
    needsMoreTests: z.boolean(),
    /** The strength of the Planner's test is measured on the `change`, or on what the test `loads`, unless it is known. */
    strength: z.union([z.enum(['change', 'refactor', 'loads']), Strength]).nullable(),
  }),
  z.object({
    task: z.literal('recheck'),
    ...forVerifier,
    target: z.string(),
    features: z.array(
      z.object({
        verifier: Verifier,
        tree: z.string(),
        hidden: z.boolean(),
        landed: z.boolean(),
        stillLanded: z.boolean(),
      }),
    ),
  }),
  z.object({
    task: z.literal('review'),
    ...forAgent,
    featureId: z.string().nullable(),
    attempt: z.number().nullable(),
    /** Without a base, the whole tree is reviewed. */
    base: z.string().nullable(),
    /** The Critic's clone calls this commit HEAD. */
    head: z.string(),
    /** The Critic sees neither hidden pins nor ctxd's own feature list. */
    tree: z.string(),
    intent: z.string(),
    notes: z.array(z.string()),
    checks: z.array(CheckResult),
    /** The last review of this feature raised these. */
    raised: z.array(Finding),
    /** The Worker said this of its last attempt. */
    reply: z.string(),
    /** Files in the change that its author could not edit. */
    pinned: z.array(z.string()),
    /** The Planner wrote these tests, and gets the findings about them. */
    plannerTests: z.array(z.string()),
    /** The Critic is asked about each of these. */
    protectedEdits: z.array(ProtectedEdit),
    strength: Strength.nullable(),
    /** The feature has no test of its own. */
    gatesOnly: z.boolean(),
    /** The review is limited to these files and folders, if there are any. */
    paths: z.array(z.string()),
    phase: ReviewPhase,
    skills: z.array(Skill),
    unusable: z.array(z.string()),
  }),
]);
export type Job = z.infer<typeof Job>;
export type JobOf<Name extends Job['task']> = Extract<Job, { task: Name }>;

/** Landing has no role: the daemon does it itself. */
export const ROLE_OF: Record<Exclude<Task, 'land'>, Role> = {
  specify: 'planner',
  rule: 'planner',
  decompose: 'planner',
  'find-gaps': 'planner',
  'order-skills': 'planner',
  implement: 'worker',
  dispatch: 'worker',
  prove: 'verifier',
  verify: 'verifier',
  recheck: 'verifier',
  review: 'critic',
  'judge-drift': 'critic',
};

/** A running job reports its activity for its log and the board. */
export const Activity = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('progress'), text: z.string() }),
  z.object({ type: z.literal('tool'), name: z.string(), detail: z.string() }),
  z.object({ type: z.literal('check'), stage: z.enum([...Stage.options, 'setup', 'service']), command: z.string() }),
  z.object({ type: z.literal('output'), text: z.string() }),
  z.object({ type: z.literal('checked'), command: z.string(), red: z.string().nullable(), durationMs: z.number() }),
]);
export type Activity = z.infer<typeof Activity>;
