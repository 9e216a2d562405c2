import { basename, posix } from 'node:path';
import * as z from 'zod';
import { ContextSettings } from '../../core/schema/context.ts';
import type { TrialJob } from '../../core/schema/experiment.ts';
import { findAgent, TEAM_FILE, type Team, unknownAgent } from '../../core/team.ts';
import { oneOrMany, Word } from '../../files/yaml.ts';
import { choice, insidePath } from '../../team/schema.ts';
import { badEntry, readExperimentFile, readNamedFile, strictMapping } from '../file.ts';
import { METRICS, type Metric } from './compare.ts';

export const ARMS = ['control', 'test'] as const;
export type ArmName = (typeof ARMS)[number];

/** An arm here has every default filled in and its files read. */
type Arm = Pick<TrialJob, 'agent' | 'model' | 'context' | 'files'>;

export interface Experiment {
  path: string;
  name: string;
  arms: Record<ArmName, Arm>;
  /** Null means every passing feature. */
  tasks: string[] | null;
  repetitions: number;
  metric: Metric;
  budgetUsd: number | null;
}

const MOST_REPETITIONS = 100;

const ArmEntry = strictMapping({
  strategy: choice(ContextSettings.shape.strategy.options as [ContextSettings['strategy']]).optional(),
  tokens: z.int().positive().optional(),
  agent: Word.optional(),
  model: Word.optional(),
  files: z.record(z.string(), Word.nullable()).default({}),
}).nullable();

const AbFile = strictMapping({
  name: Word.optional(),
  control: ArmEntry,
  test: ArmEntry,
  tasks: oneOrMany(Word)
    .refine((ids) => ids.length > 0, 'expected "passing" or a list of feature ids')
    .default(['passing']),
  repetitions: z.int().min(1).max(MOST_REPETITIONS).default(3),
  primaryMetric: choice(METRICS).default('successRate'),
  budgetUsd: z.number().positive().nullable().default(null),
});

export function readExperiment(path: string, root: string, team: Team): Experiment {
  const file = readExperimentFile(path, AbFile);
  const armOf = (name: ArmName): Arm => resolveArm(file[name] ?? { files: {} }, { path, entry: name, root }, team);
  return {
    path,
    name: file.name ?? basename(path),
    arms: { control: armOf('control'), test: armOf('test') },
    tasks: file.tasks.join().toLowerCase() === 'passing' ? null : file.tasks,
    repetitions: file.repetitions,
    metric: file.primaryMetric,
    budgetUsd: file.budgetUsd,
  };
}

export function describeArm({ agent, model, context, files }: Arm): string {
  const strategy =
    context.strategy === 'none' ? 'no context' : `${context.strategy} context of ${context.tokens} tokens`;
  const changes = files.map(({ path, text }) => `${text === null ? 'no' : 'another'} ${path}`);
  return [model === null ? agent : `${agent} (${model})`, strategy, ...changes].join(', ');
}

function resolveArm(
  entry: NonNullable<z.infer<typeof ArmEntry>>,
  from: { path: string; entry: string; root: string },
  team: Team,
): Arm {
  const refuse = (key: string, problem: string): never => {
    throw badEntry(from.path, `${from.entry}.${key}`, problem);
  };
  const name = entry.agent ?? team.roles.worker;
  const agent = findAgent(team, name) ?? refuse('agent', unknownAgent(name, team));
  const { strategy = team.context.strategy, tokens = team.context.tokens } = entry;
  if (strategy === 'command' && team.context.command === null) {
    refuse('strategy', `"command" needs context.command. Set it in ${TEAM_FILE}.`);
  }
  const files = Object.entries(entry.files).map(([given, source]) => {
    const path = posix.normalize(given).replace(/\/$/, '');
    if (!insidePath.safeParse(path).success) refuse(`files.${given}`, 'Give a path inside the repository.');
    // Both are read from the user's checkout, so the arm's version would have no effect.
    if (path === TEAM_FILE || path === `.claude/agents/${name}.md`) {
      refuse(`files.${given}`, 'An arm cannot replace it. Add a second agent to the team, and set `agent`.');
    }
    return { path, text: source && readNamedFile(source, { ...from, entry: `${from.entry}.files.${given}` }) };
  });
  return {
    agent: name,
    model: entry.model ?? agent.model,
    context: { ...team.context, strategy, tokens },
    files: files.sort((a, b) => (a.path < b.path ? -1 : 1)),
  };
}
