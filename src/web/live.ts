import type { State } from '../core/machine/state.ts';
import type { Entry } from '../core/schema/events.ts';
import type { Activity } from '../core/schema/job.ts';
import { type DaemonView, type StatusView, statusView } from '../core/view/status.ts';
import { followDaemon, followState, type Observation } from '../daemon/rpc/observe.ts';
import type { Project } from '../files/project.ts';
import { ActivityFollower, isAnswer } from '../journal/activity.ts';

export type Step = Exclude<Activity, { type: 'output' }>;

const STEPS_KEPT = 8;

/** Follows the journal rather than the daemon, so it carries on through a restart, and works with no daemon at all. */
export class Live {
  readonly state: State;
  steps: Step[] = [];
  /** The revision grows whenever the state or the daemon's presence changes. */
  revision = 0;
  stepsSeen = 0;
  private daemon: DaemonView;
  private view: StatusView | null = null;
  private readonly activity: ActivityFollower;
  private readonly featureRevisions = new Map<string, number>();

  constructor(project: Project, observed: Observation) {
    this.activity = new ActivityFollower(project, (activity) => this.noteStep(activity));
    this.state = observed.state;
    this.daemon = observed.daemon;
    this.followJob();
    followState(project, observed, (entries) => this.noteChange(entries));
    void followDaemon(project, (seen) => {
      if (seen.pid === this.daemon.pid && seen.stalled === this.daemon.stalled) return;
      this.daemon = seen;
      this.noteChange([]);
    });
  }

  get status(): StatusView {
    this.view ??= statusView(this.state, this.daemon);
    return this.view;
  }

  featureRevision(id: string): number {
    return this.featureRevisions.get(id) ?? 0;
  }

  private noteChange(entries: Entry[]): void {
    this.revision++;
    this.view = null;
    for (const entry of entries) {
      if ('featureId' in entry && entry.featureId) this.featureRevisions.set(entry.featureId, entry.seq);
    }
    this.followJob();
  }

  private followJob(): void {
    if (this.activity.follow(this.state.job?.id)) this.steps = [];
  }

  private noteStep(activity: Activity): void {
    if (activity.type === 'output' || (activity.type === 'text' && isAnswer(activity.text))) return;
    // A check's verdict takes the place of the line that announced it.
    if (activity.type === 'checked' && this.steps.at(-1)?.type === 'check') this.steps.pop();
    this.steps = [...this.steps, activity].slice(-STEPS_KEPT);
    this.stepsSeen++;
  }
}
