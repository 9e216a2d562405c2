import { statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { loadTeam } from '../team/load.ts';

/** The team file as it is now. While it is broken, as it is in the middle of an edit, the last good one applies. */
export class TeamSource {
  private team: Team;
  private stamp: string | undefined;

  /** Throws if the file is broken from the start. */
  constructor(
    private readonly root: string,
    private readonly warn: (message: string) => void,
  ) {
    this.stamp = this.stampNow();
    this.team = this.load();
  }

  current(): Team {
    const stamp = this.stampNow();
    // A file that vanishes in a switch of branches, or is empty in the middle of a save, must not hand the night to
    // the default agents.
    if (stamp === this.stamp || stamp === undefined) return this.team;
    this.stamp = stamp;
    try {
      this.team = this.load();
    } catch (error) {
      this.warn(`${messageOf(error)}\nUntil then the daemon keeps the settings that it has.`);
    }
    return this.team;
  }

  private load(): Team {
    const { team, warnings } = loadTeam(this.root);
    for (const warning of warnings) this.warn(warning);
    return team;
  }

  private stampNow(): string | undefined {
    const file = statSync(join(this.root, TEAM_FILE), { throwIfNoEntry: false });
    return file?.size ? `${file.ctimeMs} ${file.size}` : undefined;
  }
}
