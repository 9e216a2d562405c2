import type { Entry } from '../../core/schema/events.ts';
import type { Project } from '../../files/project.ts';
import { readEntries } from '../../journal/read.ts';
import { loadState } from '../../journal/snapshot.ts';
import { type Changes, readChanges } from './changes.ts';
import { type Episode, type History, historyOf } from './episodes.ts';
import { relevanceOf } from './relevance.ts';
import { rowOf, type TaskRow } from './row.ts';

/** The record. It is derived from the journal each time, so it cannot disagree with it. */
export interface TaskRecord {
  /** Each feature that was started, with its row if a Worker ran. */
  tasks: { episode: Episode; row: TaskRow | null }[];
  oneOffs: History['oneOffs'];
}

/** `featureFile` is in every landed commit, and is nobody's edit. */
export async function readRecord(project: Project, featureFile: string | null): Promise<TaskRecord> {
  const entries = readEntries(project, await loadState(project));
  return recordOf(entries, (episodes) => readChanges(project, episodes), featureFile);
}

export async function recordOf(
  entries: readonly Entry[],
  changesOf: (episodes: Episode[]) => Promise<Map<Episode, Changes>>,
  featureFile: string | null,
): Promise<TaskRecord> {
  const history = historyOf(entries);
  const episodes = history.episodes.filter(({ jobs }) => jobs.length > 0);
  const changes = await changesOf(episodes);
  const tasks = episodes.map((episode) => {
    const relevance = relevanceOf(episode, changes.get(episode), featureFile === null ? [] : [featureFile]);
    return { episode, row: rowOf(episode, relevance) };
  });
  return { tasks, oneOffs: history.oneOffs };
}
