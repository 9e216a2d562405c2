import type { MeasureJob } from '../../core/schema/experiment.ts';
import type { ExperimentReport } from '../../core/schema/remote.ts';
import { fillSlots, type JobPool } from '../pool.ts';
import { type Scoring, scoringHash } from './file.ts';
import type { UserShell } from './inputs.ts';
import type { Conditions, Row } from './results.ts';
import { score } from './score.ts';

export interface Series {
  call: Pick<MeasureJob, 'agent' | 'commit' | 'prompt' | 'featureId' | 'timeoutSeconds'>;
  /** Null is the CLI's own default. */
  models: (string | null)[];
  runs: number;
  stamp: Conditions;
  scoring: Scoring;
  shell: Required<UserShell>;
  onRow(row: Row, problems: string[]): void;
}

/** Makes every call once, the models taking turns. Returns why it stopped early, if it did. */
export async function makeCalls(pool: JobPool, series: Series): Promise<string | null> {
  const { call, models, runs, shell } = series;
  const common = { task: 'measure', ...call, commits: [call.commit] as string[], maxUsd: null } as const;
  const waiting = Array.from({ length: runs }, (_, index) => index + 1).flatMap((run) =>
    models.map((model): MeasureJob => ({ ...common, id: `measure-${run}`, model, run })),
  );
  let stopReason: string | null = null;
  const send = async (job: MeasureJob): Promise<void> => {
    const report = await pool.run(job);
    if ('trouble' in report) stopReason ??= report.trouble;
    // An error that came before any call, such as the day's budget, is no failed call.
    if ('result' in report || report.runs.length > 0) await record(job, report, series);
  };
  await fillSlots(pool, () => {
    const job = stopReason !== null || shell.signal.aborted ? undefined : waiting.shift();
    return job ? send(job) : null;
  });
  return stopReason ?? (waiting.length > 0 ? 'Interrupted.' : null);
}

async function record(job: MeasureJob, report: ExperimentReport, series: Series): Promise<void> {
  const { stamp, scoring, shell } = series;
  const [run] = report.runs;
  const result = 'result' in report && report.result.task === 'measure' ? report.result : null;
  const scored = result?.error === null ? await score(result.text, scoring, shell) : null;
  const row: Row = {
    at: new Date().toISOString(),
    agent: job.agent,
    model: job.model ?? 'default',
    reportedModel: run?.model ?? null,
    ...stamp,
    run: job.run,
    error: 'trouble' in report ? report.trouble : (result?.error ?? null),
    metrics: scored?.metrics ?? null,
    scoringHash: scoringHash(scoring),
    durationMs: run?.durationMs ?? null,
    usage: run?.usage ?? null,
    output: result?.text ?? '',
  };
  series.onRow(row, scored?.problems ?? []);
}

/** Scores the kept outputs as the file says now. No model is called, and the kept rows stay as they are. */
export async function rescore(
  rows: Iterable<Row>,
  scoring: Scoring,
  shell: UserShell,
  onProblem: (problem: string) => void,
): Promise<Row[]> {
  const rescored: Row[] = [];
  for (const row of rows) {
    const scored = row.error === null ? await score(row.output, scoring, shell) : null;
    for (const problem of scored?.problems ?? []) onProblem(problem);
    rescored.push({ ...row, metrics: scored?.metrics ?? null, scoringHash: scoringHash(scoring), output: '' });
  }
  return rescored;
}
