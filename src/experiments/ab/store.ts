import { join } from 'node:path';
import * as z from 'zod';
import { pathsIn } from '../../files/folder.ts';
import type { Project } from '../../files/project.ts';
import { readRecords, recordsDir } from '../lab/records.ts';
import { type AbResult, resultOf } from './result.ts';
import { PlanRow, TrialRow } from './rows.ts';

const TRIALS_FILE = 'trials.jsonl';
const Row = z.discriminatedUnion('type', [PlanRow, TrialRow]);

/** Every experiment that has compared at least one task, the latest first. */
export function readExperiments(project: Project): AbResult[] {
  return pathsIn(recordsDir(project, 'ab'))
    .map((folder) => readTrials(join(folder, TRIALS_FILE)))
    .flatMap(({ plan, trials }) => (plan ? resultOf(plan, trials) : []))
    .filter(({ n }) => n > 0)
    .sort((a, b) => b.at.localeCompare(a.at));
}

export function trialsPath(project: Project, key: string): string {
  return join(recordsDir(project, 'ab'), key, TRIALS_FILE);
}

export function readTrials(path: string): { plan: PlanRow | null; trials: TrialRow[] } {
  let plan: PlanRow | null = null;
  let trials: TrialRow[] = [];
  for (const row of readRecords(path, Row)) {
    if (row.type === 'trial') trials.push(row);
    else {
      plan = row;
      if (row.fresh) trials = [];
    }
  }
  return { plan, trials };
}
