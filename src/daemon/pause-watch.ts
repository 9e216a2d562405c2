import type { State } from '../core/machine/state.ts';
import type { Pause } from '../core/schema/events.ts';
import type { Team } from '../core/team.ts';
import { obstacleTo } from '../git/landing.ts';
import type { Repository } from '../git/repository.ts';
import { pendingLanding } from '../jobs/land.ts';
import { isTargetDeleted } from './target.ts';

const STILL_MS = 10_000;
/** git may refuse a landing for a reason that ctxd cannot see. The waits between tries double, to spare the journal. */
const BLIND_WAIT_MS = { first: 500, longest: 300_000 };

/** Notices when the cause of a pause has gone, so that nobody has to run `ctxd resume`. */
export class PauseWatch {
  private seen: { pause: Pause; tip: string | undefined; team: Team; at: number } | null = null;
  /** The last job started from this tip and this team. */
  private working: { tip: string | undefined; team: Team } | null = null;
  private lackedTarget = false;
  private blindTries = { commit: '', count: 0, next: 0 };

  constructor(private readonly repo: Repository) {}

  async isOver(state: State, team: Team): Promise<boolean> {
    const { pause } = state;
    const tip = state.target?.commit;
    if (!pause) {
      this.working = { tip, team };
      this.lackedTarget = false;
      return false;
    }
    if (pause.reason === 'landing') {
      const { lackedTarget } = this;
      this.lackedTarget = await isTargetDeleted(this.repo, state, team);
      if (lackedTarget || this.lackedTarget) return !this.lackedTarget;
    }
    if (this.seen?.pause !== pause) {
      // A repair may have come while the job that ended in this pause was still running.
      this.seen = { pause, tip, team, ...this.working, at: Date.now() };
      this.working = null;
      if (pause.reason === 'landing') return false;
    }
    const moved = this.seen.tip !== tip;
    if (pause.reason === 'manual') return false;
    if (pause.reason !== 'landing') {
      return this.seen.team !== team || (moved && ['red_baseline', 'setup', 'infrastructure'].includes(pause.reason));
    }

    const landing = pendingLanding(state);
    if (!landing) {
      if (moved) this.seen = { pause, tip, team, at: Date.now() };
      return Date.now() - this.seen.at >= STILL_MS;
    }
    if (this.blindTries.commit !== landing.candidate.commit) {
      this.blindTries = { commit: landing.candidate.commit, count: 0, next: 0 };
    }
    const obstacle = await obstacleTo(this.repo, landing).catch((error: Error) => error.message);
    const tries = this.blindTries;
    if (obstacle !== null) Object.assign(tries, { count: 0, next: 0 });
    if (obstacle !== null || (!moved && Date.now() < tries.next)) return false;
    tries.next = Date.now() + Math.min(BLIND_WAIT_MS.first * 2 ** tries.count++, BLIND_WAIT_MS.longest);
    return true;
  }
}
