import { statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { messageOf, UsageError } from '../core/errors.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { assertCheckoutExists, type Project } from '../files/project.ts';
import type { Journal } from '../journal/journal.ts';
import { loadTeamInForce, type TeamInForce } from '../team/in-force.ts';
import { readTrustFingerprint } from '../team/trust/store.ts';

/** Holds a daemon's settings. While the team file is broken, as it is in the middle of an edit, the last good one applies. */
export class TeamSource {
  private fingerprint: string | undefined;
  private target: string | undefined;
  private trust: number | undefined;
  private warned: string[] = [];

  private constructor(
    private readonly project: Project,
    private readonly journal: Journal | null,
    private readonly warn: (message: string) => void,
    private team: Team,
  ) {}

  /** Throws if the file is broken from the start. A remote worker has no journal, and so accepts nothing. */
  static async open(project: Project, journal: Journal | null, warn: (message: string) => void): Promise<TeamSource> {
    const fingerprint = readFingerprint(project);
    const trust = readTrustFingerprint(project);
    const loaded = await loadTeamInForce(project, { isStart: true });
    const source = new TeamSource(project, journal, warn, loaded.team);
    await source.adopt(loaded, fingerprint);
    source.trust = trust;
    return source;
  }

  current(): Team {
    return this.team;
  }

  /** Takes up an edit of the file. With a journal, it must not run beside a command. */
  async refresh(): Promise<Team> {
    assertCheckoutExists(this.project);
    const fingerprint = readFingerprint(this.project);
    const isSame = fingerprint === this.fingerprint && this.target === this.journal?.state.target?.branch;
    const trust = readTrustFingerprint(this.project);
    // A file that is gone or empty in the middle of a save must not hand the night to the default agents.
    const isGone = fingerprint === undefined && this.fingerprint !== undefined;
    if (isGone || (isSame && trust === this.trust)) return this.team;
    this.trust = trust;
    try {
      await this.adopt(await loadTeamInForce(this.project), fingerprint);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      this.fingerprint = fingerprint;
      this.target = this.journal?.state.target?.branch;
      this.warn(`${messageOf(error)}\nUntil then the daemon keeps the settings that it has.`);
    }
    return this.team;
  }

  private async adopt(loaded: TeamInForce, fingerprint: string | undefined): Promise<void> {
    const target = this.journal?.state.target?.branch;
    if (this.journal) {
      this.journal.append(loaded.events);
      await loaded.accept(target ?? null);
    } else loaded.keepTrust();
    for (const warning of loaded.warnings) if (!this.warned.includes(warning)) this.warn(warning);
    this.warned = loaded.warnings;
    // A new object ends a pause, since the settings may have been its cause.
    const isSaved = loaded.cause === 'edit' && fingerprint !== this.fingerprint;
    if (isSaved || !isDeepStrictEqual(loaded.team, this.team)) this.team = loaded.team;
    if (loaded.cause === 'unsure') return;
    this.fingerprint = fingerprint;
    this.target = target;
  }
}

function readFingerprint({ root }: Project): string | undefined {
  const file = statSync(join(root, TEAM_FILE), { throwIfNoEntry: false });
  return file?.size ? `${file.ctimeMs} ${file.size}` : undefined;
}
