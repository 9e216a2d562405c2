import { sum } from 'simple-statistics';
import type { Kind } from '../../core/kinds.ts';
import type { Entry } from '../../core/schema/events.ts';
import type { BlockReason } from '../../core/schema/feature.ts';
import type { AgentRun, CheckResult, Failure } from '../../core/schema/outcome.ts';
import type { Project } from '../../files/project.ts';
import { readEntries } from '../../journal/read.ts';
import { loadState } from '../../journal/snapshot.ts';
import { type Episode, type History, type PastJob, replayHistory, workerRuns } from './episodes.ts';
import { type Changes, computeRelevance, type Relevance, readChanges } from './relevance.ts';
import { computeSpend, type Spend } from './spend.ts';

/** The record is derived from the journal each time, so it cannot disagree with it. */
export interface TaskRecord {
  /** Each feature that was started is here, with its row if a Worker ran. */
  tasks: { episode: Episode; row: TaskRow | null }[];
  oneOffs: History['oneOffs'];
}

/** `featureFile` is in every landed commit, and is nobody's edit. */
export async function readRecord(project: Project, featureFile: string | null): Promise<TaskRecord> {
  const entries = readEntries(project, await loadState(project));
  return buildRecord(entries, (episodes) => readChanges(project, episodes), featureFile);
}

export async function buildRecord(
  entries: readonly Entry[],
  loadChanges: (episodes: Episode[]) => Promise<Map<Episode, Changes>>,
  featureFile: string | null,
): Promise<TaskRecord> {
  const history = replayHistory(entries);
  const episodes = history.episodes.filter(({ jobs }) => jobs.length > 0);
  const changes = await loadChanges(episodes);
  const tasks = episodes.map((episode) => {
    const relevance = computeRelevance(episode, changes.get(episode), featureFile === null ? [] : [featureFile]);
    return { episode, row: buildRow(episode, relevance) };
  });
  return { tasks, oneOffs: history.oneOffs };
}

/** Two rows can be pooled only if they agree in all of these. */
export interface Conditions {
  promptHash: string;
  model: string | null;
  /** The agent is set only where a model is unknown, since two agents' unknown models need not be the same. */
  agent: string | null;
  /** The task's attempts differed, and the fields above name every variant. */
  mixed: boolean;
}

/** Each feature that a Worker has worked on has a row. docs/metrics.md defines the fields. */
export interface TaskRow extends Checks, Spend {
  id: string;
  behavior: string;
  kind: Kind;
  outcome: 'passed' | 'confirmed' | 'blocked' | 'removed' | 'open';
  blockReason: BlockReason | null;
  stamp: Conditions;
  base: string | null;
  commit: string | null;
  agents: string[];
  models: string[];
  strategies: string[];
  contextTokens: number | null;
  contextFiles: string[];
  approved: boolean | null;
  attempts: number;
  failures: { place: string; message: string }[];
  startedAt: string;
  endedAt: string;
  durationMs: number;
  relevance: Relevance | null;
}

/** Returns null if no Worker ran. */
function buildRow(episode: Episode, relevance: Relevance | null): TaskRow | null {
  const runs = workerRuns(episode);
  if (runs.length === 0) return null;
  const { feature, jobs, ending } = episode;
  const { spec, status } = feature;
  const outcome = ending ?? (status.state === 'blocked' ? 'blocked' : 'open');
  const context = runs.at(-1)?.context;
  const places = failurePlaces(episode);
  const bases = jobs.flatMap((job) => (job.outcome?.type === 'implemented' ? job.outcome.work.base : []));
  return {
    id: spec.id,
    behavior: spec.behavior,
    kind: spec.kind,
    outcome,
    blockReason: status.state === 'blocked' ? status.reason : null,
    stamp: conditionsOf(runs),
    base: bases[0] ?? null,
    commit: ending === 'passed' ? feature.commit : null,
    agents: distinct(runs.map(({ agent }) => agent)),
    models: distinct(runs.flatMap(({ model }) => model ?? [])),
    strategies: distinct(runs.flatMap((run) => run.context?.strategy ?? [])),
    contextTokens: context?.tokens ?? null,
    contextFiles: context?.files.map(({ path }) => path) ?? [],
    ...checksOf(episode),
    approved: episode.approved,
    attempts: feature.attempts - episode.attemptsBefore,
    failures: episode.failures.map(({ message }, index) => ({ place: places[index] ?? '', message })),
    ...computeSpend(episode, outcome !== 'passed' && outcome !== 'open'),
    ...spanOf(episode),
    durationMs: sum(jobs.map(({ durationMs }) => durationMs)),
    relevance,
  };
}

/** An episode spans from the start of its first job to the end of its last. It must have had one. */
export function spanOf({ jobs }: Episode): { startedAt: string; endedAt: string } {
  const last = jobs.at(-1);
  const end = Date.parse(last?.startedAt ?? '') + (last?.durationMs ?? 0);
  return { startedAt: jobs[0]?.startedAt ?? '', endedAt: new Date(end).toISOString() };
}

export function distinct(values: readonly string[]): string[] {
  return [...new Set(values)].sort();
}

function conditionsOf(runs: readonly AgentRun[]): Conditions {
  const hashes = distinct(runs.map(({ promptHash }) => promptHash));
  const models = distinct(runs.flatMap(({ model }) => model ?? []));
  const unnamed = distinct(runs.flatMap(({ model, agent }) => (model === null ? agent : [])));
  return {
    promptHash: hashes.join(' + '),
    model: models.join(' + ') || null,
    agent: unnamed.join(' + ') || null,
    mixed: hashes.length > 1 || models.length + unnamed.length > 1,
  };
}

/** A field is null where no such check ran. */
interface Checks {
  buildPassed: boolean | null;
  lintPassed: boolean | null;
  testsPassed: boolean | null;
}

/** The team file has one stage for both, so a static gate is lint by its words, and otherwise a build. */
const LINT = /lint|biome|prettier|ruff|flake8|black|clippy|rubocop|fmt|format|shellcheck|\bvet\b/i;

const CAUSES: Record<Failure['cause'], string> = {
  no_change: 'no change',
  agent: 'the agent gave up or timed out',
  red: 'a red check',
  guarded: 'needed protected edits',
  scope: 'out of scope',
  symlink: 'symlink',
  submodule: 'submodule',
  setup: 'setup',
  conflict: 'conflict',
  review: 'review',
  dispute: 'a refused dispute',
  no_new_tests: 'no new tests',
  secret: 'a secret',
};

const STAGES: Record<CheckResult['stage'], string> = {
  static: 'static gate',
  verifier: 'verifier',
  integration: 'integration gate',
  e2e: 'e2e gate',
  earlier: 'an earlier feature',
};

/** The results come from the last change that was checked. */
function checksOf({ jobs, failures }: Episode): Checks {
  const outcome = jobs.findLast((job) => job.outcome?.type === 'verified' && job.attempt !== null)?.outcome;
  if (outcome?.type !== 'verified') {
    // With nothing changed, the verifier is as red as it was before the work.
    const stillRed = failures.at(-1)?.cause === 'no_change' && jobs.some(provedRed);
    return { buildPassed: null, lintPassed: null, testsPassed: stillRed ? false : null };
  }
  // A green candidate may be red without its protected edits, which only shows that they are needed.
  const checks = ownChecks(outcome.checks).filter(({ on }) => on === 'candidate' || outcome.failure);
  const passed = (wanted: (check: CheckResult) => boolean): boolean | null => {
    const ran = checks.filter(wanted);
    return ran.length === 0 ? null : ran.every(({ red }) => red === null);
  };
  return {
    buildPassed: passed(({ stage, command }) => stage === 'static' && !LINT.test(command)),
    lintPassed: passed(({ stage, command }) => stage === 'static' && LINT.test(command)),
    testsPassed: passed(({ stage }) => stage !== 'static'),
  };
}

function failurePlaces({ jobs, failures }: Episode): string[] {
  const redStages = jobs.flatMap(({ outcome }) => {
    if (outcome?.type !== 'verified' || outcome.failure?.cause !== 'red') return [];
    return [ownChecks(outcome.checks).findLast(({ red }) => red !== null)?.stage];
  });
  return failures.map(({ cause, stage: recorded }) => {
    // A failure in an older journal names no stage.
    const found = cause === 'red' ? redStages.shift() : undefined;
    const stage = found && (recorded ?? found);
    return stage ? STAGES[stage] : CAUSES[cause];
  });
}

/** What is red on the target too says nothing about the change. */
function ownChecks(checks: readonly CheckResult[]): CheckResult[] {
  const redBefore = new Set(checks.filter(({ on, red }) => on === 'target' && red).map(({ command }) => command));
  return checks.filter(({ on, command }) => on !== 'target' && !redBefore.has(command));
}

function provedRed({ outcome }: PastJob): boolean {
  return outcome?.type === 'proved' && outcome.checks.some(({ stage, red }) => stage === 'verifier' && red !== null);
}
