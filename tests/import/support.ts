import { fileURLToPath } from 'node:url';
import { newFeature } from '../../src/core/machine/new-feature.ts';
import { emptyState } from '../../src/core/machine/state.ts';
import type { TaskList } from '../../src/core/schema/task-list.ts';
import { asQueued, listOf, planImport } from '../../src/import/plan.ts';
import { readTaskList } from '../../src/import/read.ts';
import { loadTeam } from '../../src/team/load.ts';

const { team } = loadTeam(fileURLToPath(new URL('.', import.meta.url)));

const textOf = (list: unknown) => (typeof list === 'string' ? list : JSON.stringify(list, null, 2));

export async function read(list: unknown) {
  const { format, entries, warnings = [] } = await readTaskList(textOf(list), 'list');
  return { format, drafts: entries.map(({ draft }) => draft), warnings };
}

/** The features of a repository, without the repository. */
export class Queue {
  readonly state = emptyState();

  async import(given: unknown, file: string | null = 'list') {
    const reading = asQueued(this.state, await readTaskList(textOf(given), 'list'), file);
    return this.apply(listOf(reading, file), reading.warnings);
  }

  apply(list: TaskList, warnings: string[] = []) {
    const steps = planImport(this.state, list, team, warnings);
    for (const { spec, before } of steps) this.state.features.set(spec.id, { ...(before ?? newFeature(spec)), spec });
    this.state.seq++;
    return { steps, changes: steps.map(({ spec, change }) => `${spec.id} ${change}`), warnings: warnings.join('\n') };
  }

  spec(id: string) {
    return this.state.features.get(id).spec;
  }

  start(id: string) {
    this.state.features.get(id).attempts = 1;
  }
}
