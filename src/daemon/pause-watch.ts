import type { State } from '../core/machine/state.ts';
import type { Pause } from '../core/schema/events.ts';
import type { Team } from '../core/team.ts';
import { obstacleTo } from '../git/landing.ts';
import type { Repository } from '../git/repository.ts';
import { pendingLanding } from '../jobs/land.ts';

const STILL_MS = 10_000;
/** git may refuse a landing for a reason that ctxd cannot see. Trying it again for ever would fill the journal. */
const BLIND_TRIES = 5;

/** Notices when the cause of a pause has gone, so that nobody has to run `ctxd resume`. */
export class PauseWatch {
  private seen: { pause: Pause; tip: string | undefined; team: Team; at: number } | null = null;
  /** What the last job started from. */
  private working: { tip: string | undefined; team: Team } | null = null;
  private blindTries = { commit: '', count: 0 };

  constructor(private readonly repo: Repository) {}

  async isOver(state: State, team: Team): Promise<boolean> {
    const { pause } = state;
    const tip = state.target?.commit;
    if (!pause) {
      this.working = { tip, team };
      return false;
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
      this.blindTries = { commit: landing.candidate.commit, count: 0 };
    }
    const obstacle = await obstacleTo(this.repo, landing).catch((error: Error) => error.message);
    if (obstacle !== null) this.blindTries.count = 0;
    return obstacle === null && (moved || this.blindTries.count++ < BLIND_TRIES);
  }
}
