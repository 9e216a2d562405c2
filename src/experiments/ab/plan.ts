import { mean } from 'simple-statistics';
import { readCheckoutPersona } from '../../context/persona.ts';
import { agentOf, type Team, withEscalations } from '../../core/team.ts';
import { packageFile } from '../../files/package.ts';
import { readIfPresent } from '../../files/read.ts';
import { hashOf } from '../file.ts';
import { ARMS, type ArmName, describeArm, type Experiment } from './file.ts';
import type { Landing } from './landings.ts';
import { hasVerdict, indexVerdicts, type PlanRow, type TrialRow } from './results.ts';
import type { ChosenTasks } from './tasks.ts';

export interface Trial {
  task: Landing;
  arm: ArmName;
  repetition: number;
}

/**
 * Names the experiment by all that shapes a trial, so that trials under other conditions are never pooled with its own.
 * Tasks, repetitions, the metric and the budget are left out: changing them keeps the trials that were paid for.
 */
export function experimentKey({ name, arms }: Experiment, team: Team, root: string): string {
  const conditionsOf = (name: string): unknown[] => {
    const agent = agentOf(team, name);
    // A key that is rotated changes nothing, so of the variables only those that choose a model count.
    const models = Object.entries(agent.env).filter(([variable]) => /MODEL/i.test(variable));
    return [agent.cli, agent.command, agent.args, models, readCheckoutPersona(agent, root)];
  };
  const conditions = ARMS.map((arm) => {
    const later = withEscalations(team, arms[arm].agent).slice(1);
    return [
      arms[arm],
      ...conditionsOf(arms[arm].agent),
      ...later.map((each) => [agentOf(team, each).model, ...conditionsOf(each)]),
    ];
  });
  const template = readIfPresent(packageFile('config', 'prompts', 'implement.md'));
  return hashOf([name, conditions, template, team.limits.attempts]);
}

export function planRow(
  { name, metric, arms, repetitions }: Experiment,
  { tasks, leftOut }: ChosenTasks,
  fresh: boolean,
): PlanRow {
  return {
    type: 'plan',
    at: new Date().toISOString(),
    name,
    metric,
    arms: { control: describeArm(arms.control), test: describeArm(arms.test) },
    tasks: tasks.map(({ replay }) => ({ id: replay.spec.id, landed: replay.landed })),
    leftOut,
    repetitions,
    fresh,
  };
}

/**
 * Returns the trials without a verdict, in order. A round covers every task before the next begins, so a stop still
 * leaves as many tasks as it can. The arms take turns at going first, so that neither always finds the model's cache
 * warm.
 */
export function trialsLeft(tasks: Landing[], repetitions: number, done: readonly TrialRow[]): Trial[] {
  const verdictOf = indexVerdicts(done);
  const trials: Trial[] = [];
  for (let repetition = 1; repetition <= repetitions; repetition++) {
    for (const [index, task] of tasks.entries()) {
      const order = (index + repetition) % 2 === 1 ? ARMS : ARMS.toReversed();
      const open = order.filter((arm) => !verdictOf({ landed: task.replay.landed, arm, repetition }));
      trials.push(...open.map((arm) => ({ task, arm, repetition })));
    }
  }
  return trials;
}

/** The estimate uses this experiment's trials if it has any, else what the features cost when they were built. */
export function likelyCost(trials: Trial[], done: readonly TrialRow[]): number | null {
  const observed = usualCost(done);
  if (observed !== null) return observed * trials.length;
  const known = trials.flatMap(({ task }) => task.costUsd ?? []);
  return known.length === 0 ? null : mean(known) * trials.length;
}

/** Returns the mean over finished trials whose cost is known. */
export function usualCost(done: readonly TrialRow[]): number | null {
  const costs = done.filter((row) => hasVerdict(row) && row.costComplete).map(({ costUsd }) => costUsd);
  return costs.length === 0 ? null : mean(costs);
}
