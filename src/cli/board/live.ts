import { basename } from 'node:path';
import type { State } from '../../core/machine/state.ts';
import type { Entry } from '../../core/schema/events.ts';
import type { Activity } from '../../core/schema/job.ts';
import { duration, oneLine } from '../../core/text.ts';
import { narrate } from '../../core/view/narrate.ts';
import { type StatusView, statusView } from '../../core/view/status.ts';
import { followDaemon, followState, type Observation, observe } from '../../daemon/rpc/observe.ts';
import type { Project } from '../../files/project.ts';
import { ActivityFollower } from '../../journal/activity.ts';
import { linesOf } from '../../journal/lines.ts';
import { journalPath } from '../../journal/read.ts';
import { shortened } from '../terminal/layout.ts';
import { paint } from '../terminal/output.ts';
import { activityText, GUTTER, outputText } from '../text/activity.ts';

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

const LINES_KEPT = 100;
const OUTPUT_CHARACTERS_KEPT = 8000;
const RED_OUTPUT_LINES = 3;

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

/** The feed keeps the end of what the running job has reported. A finished check shrinks to one line, so that all stay in sight. */
export class Feed {
  /** The size counts every activity, also those whose lines are gone. */
  size = 0;
  private settled: string[] = [];
  private check: { stage: string; command: string } | null = null;
  private output = '';

  add(activity: Activity): void {
    this.size++;
    switch (activity.type) {
      case 'check':
        this.check = activity;
        this.output = '';
        break;
      case 'output':
        // The output is joined before it is cleaned, since an escape sequence may span two chunks.
        this.output = (this.output + activity.text).slice(-OUTPUT_CHARACTERS_KEPT);
        break;
      case 'checked':
        this.settle(this.verdictLines(activity));
        this.check = null;
        this.output = '';
        break;
      default:
        this.settle(activityText(activity).split('\n').filter(Boolean));
    }
  }

  /** Gives the last `height` lines. The running check stays in sight above its output. */
  lines(height: number): string[] {
    if (height <= 0) return [];
    const running = this.check ? [`${paint.yellow('▸')} ${this.checkName(this.check.command)}`] : [];
    const before = [...this.settled, ...running];
    const room = Math.max(height - before.length, Math.floor(height / 3));
    return [...before, ...this.outputLines(room)].slice(-height);
  }

  private verdictLines({ command, red, durationMs }: Activity & { type: 'checked' }): string[] {
    const name = `${this.checkName(command)}  ${paint.dim(duration(durationMs))}`;
    if (red === null) return [`${paint.green('✓')} ${name}`];
    return [`${paint.red('✗')} ${name}  ${paint.red(oneLine(red))}`, ...this.outputLines(RED_OUTPUT_LINES)];
  }

  private checkName(command: string): string {
    const stage = this.check ? `${this.check.stage.padEnd('integration'.length)} ` : '';
    return paint.dim(stage) + oneLine(command);
  }

  private outputLines(most: number): string[] {
    const lines = outputText(this.output)
      .split('\n')
      .filter((line) => line.trim() !== '');
    return lines.slice(Math.max(0, lines.length - most)).map((line) => GUTTER + shortened(line));
  }

  private settle(lines: string[]): void {
    this.settled = [...this.settled, ...lines.slice(-LINES_KEPT).map(shortened)].slice(-LINES_KEPT);
  }
}
