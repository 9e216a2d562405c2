import * as z from 'zod';
import { AgentResult } from './agent.ts';
import { ContextFile } from './context.ts';
import { DriftVerdict } from './drift.ts';
import { Draft, Pin, Question } from './feature.ts';
import { SkillPlan } from './skill.ts';
import { TestReport } from './test-report.ts';
import { AffectedFeature, ChangedFile, DisputedEdit, Edit, PlannedTests, ProtectedEdit, Strength } from './tests.ts';

export const PauseReason = z.enum([
  'manual',
  'rate_limit',
  'auth',
  'agent_unavailable',
  'setup',
  'infrastructure',
  'red_baseline',
  'budget',
  'landing',
  'halted',
  'failing',
  'untrusted',
]);
export type PauseReason = z.infer<typeof PauseReason>;

export const Gates = z.object({
  static: z.array(z.string()),
  integration: z.array(z.string()),
  e2e: z.array(z.string()),
});
export type Gates = z.infer<typeof Gates>;

/** `earlier` is the verifier of a feature that has already landed. */
export const Stage = z.enum(['static', 'verifier', 'integration', 'e2e', 'earlier']);
export type Stage = z.infer<typeof Stage>;

/** A check is red for this reason. */
export const RedCode = z.enum(['exit_code', 'timeout', 'not_green', 'missing_output', 'rewrote_tests', 'lost_tests']);
export type RedCode = z.infer<typeof RedCode>;

export const CheckResult = z.object({
  stage: Stage,
  command: z.string(),
  featureId: z.string(),
  tree: z.string(),
  /** A check runs on the change as it would land, on that change without its protected edits, or on the target. */
  on: z.enum(['candidate', 'unguarded', 'target']),
  exitCode: z.number().nullable(),
  /** The reason is worded to follow the command. Null means green. */
  red: z.string().nullable(),
  code: RedCode.optional(),
  durationMs: z.number(),
  output: z.string(),
  tests: TestReport.nullable(),
  /** These files from CTXD_ARTIFACTS were kept, under these names in the job's folder of artifacts. */
  artifacts: z.array(z.string()).optional(),
  /** Red at first, and green from a clean start. */
  flaky: z.boolean(),
  /** Not run again, since this command had already run on this tree. */
  reused: z.boolean(),
  /** It left files that later commands may need. */
  builds: z.boolean(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** A gate that was green on a tree need not run there again. */
export const Green = z.object({
  tree: z.string(),
  command: z.string(),
  builds: z.boolean(),
  testsPassed: z.number().nullable(),
});
export type Green = z.infer<typeof Green>;

/** The command passed these tests when it last ran, each as a hash of its runner, file and name. None means unknown. */
export const VerifierTests = z.object({ command: z.string(), tests: z.array(z.string()) });
export type VerifierTests = z.infer<typeof VerifierTests>;

/** All of a failure may be shown to an agent. */
export const Failure = z.object({
  cause: z.enum([
    'no_change',
    'agent',
    'red',
    'guarded',
    'scope',
    'symlink',
    'submodule',
    'setup',
    'conflict',
    'review',
    'dispute',
    'no_new_tests',
    'secret',
  ]),
  /** For `red` and `guarded`, this says which check showed what. For `secret`, it says that the tests brought it. */
  code: z.enum([...RedCode.options, 'hidden_check', 'needed_edits', 'in_tests']).optional(),
  stage: Stage.optional(),
  message: z.string(),
  output: z.string(),
  /** After `guarded` or `secret`, `approve` would accept these edits. */
  edits: z.array(Edit),
});
export type Failure = z.infer<typeof Failure>;

/** Edits of the Worker's do not reach the candidate for one of these reasons. */
export const Discarded = z.enum(['pinned', 'ignored', 'dependencies', 'unstorable']);
export type Discarded = z.infer<typeof Discarded>;

/** An agent's files are committed as it left them, on top of the target's tip of that time. */
export const Work = z.object({
  base: z.string(),
  commit: z.string(),
  /** These pins lay in the workspace. They are in the commit, but are not the agent's work. */
  pinned: z.array(z.string()),
});
export type Work = z.infer<typeof Work>;

/** `patch` identifies the change whatever it is based on. */
export const Candidate = z.object({ base: z.string(), commit: z.string(), patch: z.string() });
export type Candidate = z.infer<typeof Candidate>;

export const Priority = z.enum(['P0', 'P1', 'P2', 'P3']);
export type Priority = z.infer<typeof Priority>;

export const Finding = z.object({
  priority: Priority,
  title: z.string(),
  file: z.string().nullable(),
  line: z.number().nullable(),
  body: z.string(),
});
export type Finding = z.infer<typeof Finding>;

/** The Critic is told of such a changed file, but not shown it. */
export const LeftOut = z.object({
  path: z.string(),
  reason: z.enum(['build output', 'coverage report', 'lockfile', 'binary', 'generated', 'vendored']),
});
export type LeftOut = z.infer<typeof LeftOut>;

export const AgentRun = AgentResult.extend({
  agent: z.string(),
  task: z.string(),
  /** The hash covers the prompt's template, and not the feature's words. */
  promptHash: z.string(),
  context: z.object({ strategy: z.string(), tokens: z.number(), files: z.array(ContextFile) }).nullable(),
});
export type AgentRun = z.infer<typeof AgentRun>;

/** The daily limits need only this much of a run. */
export const RunSpend = AgentRun.pick({ usage: true, cachedTokens: true, billed: true });
export type RunSpend = z.infer<typeof RunSpend>;

export const ProposedMessage = z.object({ subject: z.string(), body: z.string() });
export type ProposedMessage = z.infer<typeof ProposedMessage>;

const outcome = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

/** An outcome only states facts. `decide` works out what follows from them. */
export const Outcome = z.discriminatedUnion('type', [
  // Not the feature's fault.
  outcome('trouble', {
    reason: PauseReason,
    message: z.string(),
    agent: z.string().optional(),
    retryAt: z.string().nullish(),
    command: z.string().optional(),
  }),
  // The Planner or the Critic gave no answer that ctxd can use.
  outcome('unusable', { message: z.string() }),
  // With a `kind` there is no verification, and the gates decide.
  outcome('specified', { ...PlannedTests.shape, kind: z.enum(['chore', 'test']).optional() }),
  outcome('asked', { question: z.string() }),
  // Without `tests`, the Planner has refused.
  outcome('ruled', { reason: z.string(), tests: PlannedTests.nullable() }),
  outcome('proved', {
    target: z.string(),
    checks: z.array(CheckResult),
    /** The verification is a project-wide command and pins nothing. */
    onlyGate: z.boolean(),
    pinsOnTarget: z.boolean(),
    /** Nothing could verify the work yet, since the target has no gate, no manifest and no source. */
    isEmptyProject: z.boolean().optional(),
    /** This gate is red through the target's own fault. */
    redGate: z.string().optional(),
    /** The verifier is red, but not because the behaviour is missing. */
    falseRed: z
      .object({ code: z.enum(['timeout', 'missing_program', 'missing_package', 'setup']), message: z.string() })
      .optional(),
  }),
  outcome('implemented', {
    work: Work,
    patch: z.string(),
    gaveUp: z.boolean(),
    /** The Worker says that the target already has what was asked. */
    alreadyDone: z.boolean().optional(),
    summary: z.string(),
    followUps: z.array(z.string()),
    /** Each remark names something that the agent did and that will not reach the candidate. */
    remarks: z.array(z.string()),
    discarded: z.array(Discarded).optional(),
    failure: Failure.nullable(),
    /** The agent failed at once, in this way. Its files may still pass. */
    crash: z.string().optional(),
    /** The Worker holds a test to be wrong, and proposes these edits. */
    dispute: z.array(DisputedEdit).optional(),
    commitMessage: ProposedMessage.optional(),
  }),
  // The `commit-msg` hook wants this message in place of the candidate's, so nothing has been checked yet.
  outcome('reworded', { message: z.string() }),
  outcome('conflicted', {
    paths: z.array(z.string()),
    /** The conflict is in the feature's pins, which no Worker may change. */
    inPins: z.boolean().optional(),
  }),
  outcome('verified', {
    candidate: Candidate,
    pins: z.array(Pin),
    checks: z.array(CheckResult),
    failure: Failure.nullable(),
    files: z.array(ChangedFile).optional(),
    protectedEdits: z.array(ProtectedEdit).optional(),
    affected: z.array(AffectedFeature).optional(),
    strength: Strength.nullish(),
    /** This many earlier verifiers did not run, since their tests had just passed on the candidate. */
    earlierCovered: z.number().optional(),
    verifierTests: z.array(VerifierTests).optional(),
    /** Only hidden checks failed, with this output. It is for the Planner, and never for the Worker. */
    heldOutOutput: z.string().optional(),
    /** The `commit-msg` hook took none of the messages, and said this of the first. */
    messageRefusal: z.string().optional(),
  }),
  outcome('reviewed', {
    findings: z.array(Finding),
    leftOut: z.array(LeftOut),
    parts: z.number(),
    /** The ids are in the order in which the skills were used. */
    skills: z.array(z.string()),
    /** Every part has its session here, even one that an earlier job reviewed. */
    sessionIds: z.array(z.string()),
    /** The Critic holds the protected edits at these paths to be right. */
    confirms: z.array(z.string()).optional(),
  }),
  // A review ran out of money between two parts. It is no verdict.
  outcome('unfinished', { message: z.string() }),
  // Each question gets a plan, unless `stopped` says why the job ended early.
  outcome('ordered', { plans: z.array(SkillPlan), stopped: z.string().nullable() }),
  outcome('landed', { commit: z.string() }),
  outcome('target_moved', { branch: z.string() }),
  outcome('decomposed', {
    drafts: z.array(Draft),
    brief: z.string().optional(),
    questions: z.array(Question).optional(),
  }),
  outcome('gaps_found', { missing: z.array(z.string()) }),
  outcome('drift_judged', { verdicts: z.array(DriftVerdict) }),
  outcome('dispatched', {
    base: z.string(),
    commit: z.string(),
    branch: z.string().nullable(),
    summary: z.string(),
    followUps: z.array(z.string()),
    gaveUp: z.boolean(),
    error: z.string().nullable(),
  }),
  outcome('rechecked', {
    target: z.string(),
    results: z.array(
      z.object({
        check: CheckResult,
        pinsOnTarget: z.boolean(),
        /** The commit that the feature landed as is still part of the target. */
        stillLanded: z.boolean(),
      }),
    ),
  }),
]);
export type Outcome = z.infer<typeof Outcome>;
export type OutcomeOf<Type extends Outcome['type']> = Extract<Outcome, { type: Type }>;

export const JobResult = z.object({ outcome: Outcome, runs: z.array(AgentRun) });
export type JobResult = z.infer<typeof JobResult>;
