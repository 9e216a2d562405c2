import { basename } from 'node:path';
import type { State } from '../../core/machine/state.ts';
import type { Entry } from '../../core/schema/events.ts';
import { narrate } from '../../core/view/narrate.ts';
import { type StatusView, statusView } from '../../core/view/status.ts';
import { followDaemon, followState, type Observation, observe } from '../../daemon/rpc/observe.ts';
import type { Project } from '../../files/project.ts';
import { ActivityFollower } from '../../journal/activity.ts';
import { linesOf } from '../../journal/lines.ts';
import { journalPath } from '../../journal/read.ts';
import { Feed } from './feed.ts';

export interface Live {
  repository: string;
  state: State;
  status: StatusView;
  feed: Feed;
  /** Only the latest entries that have a narration are kept. */
  recent: Entry[];
}

const ASK_REMOTE_MS = 3000;
const RECENT_KEPT = 60;
const RECENT_BYTES = 512 * 1024;

/** Keeps the result up to date for as long as this process lives. `onChange` gets the journal's new entries, if any. */
export function followLive(project: Project, observed: Observation, onChange: (entries: Entry[]) => void): Live {
  const { state } = observed;
  let { daemon } = observed;
  const live: Live = {
    repository: basename(project.root),
    state,
    status: statusView(state, observed.daemon, observed.remote),
    feed: new Feed(),
    recent: worthTelling(readLastEntries(project, observed.bytes)),
  };

  const follower = new ActivityFollower(project, (activity) => {
    live.feed.add(activity);
    onChange([]);
  });
  const followJob = (): void => {
    if (follower.follow(state.job?.id)) live.feed = new Feed();
  };
  followJob();
  followState(project, observed, (entries) => {
    live.status = statusView(state, daemon);
    live.recent = worthTelling([...live.recent, ...entries]);
    followJob();
    onChange(entries);
  });
  void followDaemon(project, (seen) => {
    if (seen.pid === daemon.pid && seen.stalled === daemon.stalled) return;
    daemon = seen;
    live.status = statusView(state, daemon);
    onChange([]);
  });
  // Whether a job has found a remote worker is no journal entry either.
  setInterval(async () => {
    if (!live.status.daemon.running || !state.job || !(live.feed.size === 0 || live.status.waitingFor)) return;
    const { remote } = await observe(project);
    live.status = { ...live.status, waitingFor: remote?.waitingFor ?? null };
  }, ASK_REMOTE_MS);
  return live;
}

function worthTelling(entries: Entry[]): Entry[] {
  return entries.filter((entry) => narrate(entry)).slice(-RECENT_KEPT);
}

/** Reads only the journal's end, however long it has grown. */
function readLastEntries(project: Project, bytes: number): Entry[] {
  // The first line is the header, or the rest of a line that began earlier.
  const [, ...lines] = linesOf(journalPath(project), Math.max(0, bytes - RECENT_BYTES));
  return lines.filter(({ end }) => end <= bytes).map(({ text }) => JSON.parse(text));
}
