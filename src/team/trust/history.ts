import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { TEAM_FILE } from '../../core/team.ts';
import { parseJson } from '../../files/data.ts';
import { pathsIn } from '../../files/folder.ts';
import { fields, type GitPlace, git, tryGit } from '../../git/git.ts';
import { listReachingValues } from './keys.ts';

/** A version is the team file at one moment. `values` is null if it is no JSON, and so may hold anything. */
export interface Version {
  text: string;
  values: Map<string, string> | null;
}

/** A revision is a commit that changed the team file. */
export interface Revision extends Version {
  seconds: number;
  /** The user committed it here, on top of these versions. It is null for a commit from a remote or an agent. */
  writtenOver: Version[] | null;
}

interface ReflogEntry {
  commit: string;
  ref: string;
  seconds: number;
  action: string;
}

/** A rebase, a cherry-pick or a revert only copies what was written before, perhaps elsewhere. */
const WRITES = /^commit( \((initial|amend|merge)\))?:/;
const RECEIVES = /^(clone|fetch|pull)\b/;
const NOTHING: Version = { text: '', values: new Map() };

/** Reads what git knows of the team file. A link is followed, since the file behind it is the one that a remote changes. */
export class TeamHistory {
  private readonly place: GitPlace;
  private readonly path: string;
  private readonly versions = new Map<string, Version>();

  constructor(root: string) {
    const path = join(root, TEAM_FILE);
    const real = existsSync(path) ? realpathSync.native(path) : path;
    this.place = { cwd: dirname(real), env: { GIT_LITERAL_PATHSPECS: '1' } };
    this.path = `./${basename(real)}`;
  }

  /** Lists every commit that changed the file, on any branch, fetched or in a reflog. */
  async readRevisions(): Promise<Revision[]> {
    const found = await tryGit(this.place, ['rev-parse', '--path-format=absolute', '--git-common-dir']);
    if (found.exitCode !== 0 && /not a git repository/.test(found.stderr)) return [];
    const format = '--format=%H%n%P%n%ct%n%(trailers:key=Ctxd-Agent,key=Ctxd-Feature)';
    const starts = ['--ignore-missing', '--all', '--reflog', 'FETCH_HEAD', 'MERGE_HEAD'];
    const [log, reflog, remotes, stashes] = await Promise.all([
      this.log(['-z', '--full-history', format, ...starts, '--', this.path]),
      this.readReflog(['--all']),
      git(this.place, ['remote']),
      this.listStashes(),
    ]);
    const commonDir = found.stdout.trimEnd();
    // Each worktree has a FETCH_HEAD of its own.
    const gitDirs = [commonDir, ...pathsIn(join(commonDir, 'worktrees'))];
    const hasReceived =
      remotes !== '' ||
      gitDirs.some((gitDir) => existsSync(join(gitDir, 'FETCH_HEAD'))) ||
      reflog.some(({ action }) => RECEIVES.test(action));
    const records = fields(log).filter((record) => !stashes.some((id) => record.startsWith(id)));
    const commits = records.map((record) => {
      const [id = '', parents = '', seconds, trailer] = record.split('\n');
      // A repository that has never received a commit needs no reflog to tell.
      const isWritten =
        (!hasReceived && !trailer) || reflog.some(({ commit, action }) => commit === id && WRITES.test(action));
      // An amended commit takes over the changes of the one before it in the reflog, which may be somebody else's.
      const amended = reflog.flatMap(({ commit, ref, action }, index) => {
        if (commit !== id || !action.startsWith('commit (amend)')) return [];
        return reflog.slice(index + 1).find((entry) => entry.ref === ref)?.commit ?? [];
      });
      const over = isWritten ? [...parents.split(' ').filter(Boolean), ...amended] : null;
      return { id, seconds: Number(seconds), over };
    });
    const read = await this.readVersions(commits.flatMap(({ id, over }) => [id, ...(over ?? [])]));
    return commits.map(({ id, over, ...rest }) => ({ ...read(id), ...rest, writtenOver: over?.map(read) ?? null }));
  }

  /** Reads the file in these commits, where the empty name stands for the index. */
  async readVersions(commits: string[]): Promise<(commit: string) => Version> {
    const names = commits.map((commit) => `${commit}:${this.path}\n`).join('');
    const lines = (await git(this.place, ['cat-file', '--batch-check=%(objectname)'], names)).split('\n');
    for (const [index, commit] of commits.entries()) {
      const blob = lines[index] ?? '';
      if (this.versions.has(blob) || blob.endsWith(' missing')) continue;
      const text = await git(this.place, ['cat-file', '--filters', `${commit}:${this.path}`]);
      this.versions.set(blob, toVersion(text));
    }
    return (commit) => this.versions.get(lines[commits.indexOf(commit)] ?? '') ?? NOTHING;
  }

  /** Reads the version that HEAD had at that time. */
  async readVersionAt(time: Date): Promise<Version> {
    const reflog = await this.readReflog(['HEAD']);
    const commit = reflog.length === 0 ? 'HEAD' : reflog.find(({ seconds }) => seconds * 1000 <= +time)?.commit;
    return commit === undefined ? NOTHING : (await this.readVersions([commit]))(commit);
  }

  /** A stash holds uncommitted files, in its own commit and in every parent but the first. */
  private async listStashes(): Promise<string[]> {
    const { stdout } = await tryGit(this.place, ['rev-list', '--walk-reflogs', '--parents', 'refs/stash', '--']);
    return stdout.split('\n').flatMap((line) => line.split(' ').filter((id, index) => id && index !== 1));
  }

  /** Each ref's entries come newest first. */
  private async readReflog(refs: string[]): Promise<ReflogEntry[]> {
    const log = await this.log(['--walk-reflogs', '--date=unix', '--format=%H %gD %gs', ...refs, '--']);
    return [...log.matchAll(/^(\w+) (\S+)@\{(\d+)\} (.*)$/gm)].map(
      ([, commit = '', ref = '', seconds, action = '']) => ({
        commit,
        ref,
        seconds: Number(seconds),
        action,
      }),
    );
  }

  private log(args: string[]): Promise<string> {
    return git(this.place, ['-c', 'log.follow=false', 'log', '--no-show-signature', ...args]);
  }
}

export function toVersion(saved: string): Version {
  const text = saved.replace(/\r\n?/g, '\n').trim();
  try {
    return { text, values: listReachingValues(parseJson(text, TEAM_FILE)) };
  } catch (error) {
    if (error instanceof UsageError) return { text, values: null };
    throw error;
  }
}
