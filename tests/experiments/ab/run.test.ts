import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { planRow, trialsLeft } from '../../../src/experiments/ab/plan.ts';
import { computeResult } from '../../../src/experiments/ab/results.ts';
import { runTrials } from '../../../src/experiments/ab/run.ts';

const arm = (model: string) => ({ agent: 'worker', model, context: { strategy: 'none' }, files: [] });

/** Runs an experiment in a lab whose trials end as `verdict` says. */
async function conduct(ids: string, verdict, { slots = 1, ...settings } = {}) {
  const arms = { control: arm('control'), test: arm('test') };
  const experiment = { name: 'x', arms, repetitions: 2, metric: 'successRate', budgetUsd: null, ...settings };
  const tasks = [...ids].map((id) => ({ replay: { spec: { id }, landed: id } }));
  const seen = { jobs: [], mostAtOnce: 0, mostHeld: 0, rows: [] };
  const running = new Set();
  const pool = {
    slots: async () => slots,
    async run(job) {
      seen.jobs.push(job.id);
      seen.mostAtOnce = Math.max(seen.mostAtOnce, running.add(job).size);
      const promised = [...running].map(({ maxUsd }) => maxUsd).concat(seen.rows.map(({ costUsd }) => costUsd));
      seen.mostHeld = Math.max(
        seen.mostHeld,
        promised.reduce((sum, each) => sum + each),
      );
      await nextTurn();
      running.delete(job);
      const { ending = 'passed', costUsd = 1 } = verdict(job);
      const runs = [{ usage: { costUsd, inputTokens: null, outputTokens: null } }];
      return { result: { task: 'trial', ending, attempts: 1, message: ending, durationMs: 1 }, runs };
    },
  };
  const trials = trialsLeft(tasks, experiment.repetitions, []);
  const signal = new AbortController().signal;
  const halt = await runTrials(pool, {
    experiment,
    trials,
    done: [],
    attempts: 3,
    signal,
    onStart() {},
    onRow: (row) => seen.rows.push(row),
  });
  return { ...seen, halt, result: computeResult(planRow(experiment, { tasks, leftOut: [] }, false), seen.rows) };
}

test('the arms take turns, round after round', async () => {
  const { jobs } = await conduct('AB', () => ({}));
  expect(jobs.join(' ')).toBe('A-control-1 A-test-1 B-test-1 B-control-1 A-test-2 A-control-2 B-control-2 B-test-2');
});

test('repetitions are not tasks', async () => {
  const verdict = ({ model }) => ({ ending: model === 'test' ? 'passed' : 'failed' });
  expect((await conduct('AB', verdict, { repetitions: 20 })).result).toMatchObject({ n: 2, pValue: 0.5 });
  expect((await conduct('ABCDEF', verdict)).result).toMatchObject({ n: 6, pValue: 0.03125, isSignificant: true });
});

test('several slots are kept busy, and never promised more than the budget', async () => {
  const { mostAtOnce, mostHeld, halt, result } = await conduct('ABCDEF', () => ({}), { slots: 3, budgetUsd: 7.5 });
  expect(mostAtOnce).toBe(3);
  expect(mostHeld).toBeLessThanOrEqual(7.5);
  expect(halt.cause).toBe('budget');
  expect(result).toMatchObject({ costUsd: 7, n: 3, complete: false });
});

test('a budget stops an agent that reports no cost', async () => {
  const { jobs, halt } = await conduct('AB', () => ({ costUsd: null }), { budgetUsd: 100 });
  expect(jobs).toHaveLength(1);
  expect(halt.message).toContain('reports no cost');
});

test('a trial that the budget cut short is no failure', async () => {
  const verdict = ({ id }) => ({ ending: id === 'B-control-1' ? 'over_budget' : 'passed' });
  expect((await conduct('AB', verdict)).result).toMatchObject({ n: 1, control: 1, complete: false, costUsd: 4 });
});

test('a task that cannot be replayed is dropped from both arms and named', async () => {
  const { jobs, result } = await conduct('AB', ({ id }) => ({ ending: id === 'A-test-1' ? 'unfit' : 'passed' }));
  expect(jobs).toHaveLength(6);
  expect(result).toMatchObject({ n: 1, complete: true, leftOut: [{ id: 'A', reason: 'unfit' }] });
});
