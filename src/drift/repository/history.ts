import { DAY_MS } from '../../core/limits.ts';
import { memoized, tally } from '../../core/lists.ts';
import { fields, tryGit } from '../../git/git.ts';
import { type Checkout, isInside, parentOf } from './checkout.ts';

/** Removals are looked for only this far back, which bounds the time on a long history. */
const COMMITS_SEARCHED = 2000;
const MANIFEST_COMMITS_SEARCHED = 200;
const FEWEST_COMMITS_IN_LONG = 20;
const MOVES_FOLLOWED = 8;
/** Git calls two files a rename from 50% alike. Below this, it is too often a chance likeness to edit on. */
const CERTAIN_SIMILARITY = 80;
const LOG = ['log', '--no-show-signature', '--format=%H'];
const COMMIT = /^[0-9a-f]{40,64}$/;

/** A change is a commit's id, or null if it is not committed yet. */
export type Change = string | null;

export interface Move {
  to: string;
  certain: boolean;
}

export interface RemovedLine {
  file: string;
  text: string;
  change: Change;
}

interface Rename {
  from: string;
  to: string;
  similarity: number;
}

/** Asks git about a checkout's past. Without commits, or without their objects, there are no answers. */
export class History {
  private readonly renames = new Map<Change, Promise<Rename[]>>();
  private readonly blames = new Map<string, Promise<string[]>>();
  private readonly lines = new Map<string, Promise<RemovedLine[]>>();
  private readonly listings = new Map<string, Promise<string[]>>();
  private removals: Promise<Map<string, Change>> | undefined;
  private commits: Promise<Map<string, number>> | undefined;
  private shallow: Promise<string> | undefined;

  constructor(private readonly checkout: Checkout) {}

  async lastUpdated(file: string): Promise<string | null> {
    const log = await this.ask(['log', '-1', '--no-show-signature', '--format=%aI %P', '--', `:(literal)${file}`]);
    const [date, parent] = log.trim().split(' ');
    if (!date) return null;
    // The oldest commit of a shallow clone seems to add every file.
    if (!parent) this.shallow ??= this.ask(['rev-parse', '--is-shallow-repository']);
    if (!parent && (await this.shallow)?.trim() === 'true') return null;
    return new Date(date).toISOString();
  }

  /** Tells whether it goes back far enough for its silence about a file to mean that there never was one. */
  async isLong(): Promise<boolean> {
    return (await this.readCommitTimes()).size >= FEWEST_COMMITS_IN_LONG;
  }

  /** Returns each file that is gone, with the change that last removed it, newest first. */
  removedFiles(): Promise<Map<string, Change>> {
    this.removals ??= this.readRemovals();
    return this.removals;
  }

  /** Returns where a removed file or folder is now, through however many renames. */
  async follow(path: string): Promise<Move | null> {
    const removed = [...(await this.removedFiles())];
    let move: Move = { to: path, certain: true };
    for (let step = 0; step < MOVES_FOLLOWED; step++) {
      const gone = removed.filter(([file]) => isInside(file, move.to));
      const change = gone[0]?.[1];
      if (change === undefined) return null;
      const files = gone.filter((entry) => entry[1] === change).length;
      const next = findDestination(move.to, files, await this.readRenames(change));
      if (!next) return null;
      move = { to: next.to, certain: move.certain && next.certain };
      if (this.checkout.has(move.to)) return move;
    }
    return null;
  }

  /** Returns the lines taken out of these files and of any asked about with them, each file's newest first. */
  async removedLines(files: readonly string[]): Promise<RemovedLine[]> {
    const unread = files.filter((file) => !this.lines.has(file));
    const reading = this.readRemovedLines(unread);
    for (const file of unread) this.lines.set(file, reading);
    return (await Promise.all(new Set(files.map((file) => this.lines.get(file) ?? [])))).flat();
  }

  /** Returns how many days after a commit a line (from 1) was last written, or null if before or unknown. */
  async daysWrittenAfter(file: string, line: number, commit: string): Promise<number | null> {
    const blame = await this.blame(file, `^${commit}^`);
    // A caret marks the lines that are older than the range.
    const [writer] = /^[0-9a-f]+/.exec(blame[line - 1] ?? '') ?? [];
    if (writer === undefined) return null;
    const times = await this.readCommitTimes();
    const days = ((times.get(writer) ?? Date.now()) - (times.get(commit) ?? 0)) / DAY_MS;
    // The range also holds what was written earlier on another branch.
    return days < 0 ? null : days;
  }

  /** Returns the change that added a folder, if one of these rows was written while its own folder stood without it. */
  async findAdditionAfter(
    folder: string,
    file: string,
    rows: { path: string; line: number }[],
  ): Promise<{ change: Change } | null> {
    const blame = await this.blame(file, '--root');
    for (const { path, line } of rows) {
      // A line that is not committed has an id of zeros.
      const [writer] = /^(?!0+ )[0-9a-f]+/.exec(blame[line - 1] ?? '') ?? [];
      if (writer === undefined) continue;
      const siblings = await this.listFolder(writer, parentOf(folder));
      if (!siblings.includes(path) || siblings.includes(folder)) continue;
      const log = await this.ask([...LOG, '--reverse', `${writer}..HEAD`, '--', `:(literal)${folder}`]);
      return { change: log.split('\n')[0] || null };
    }
    return null;
  }

  private blame(file: string, range: string): Promise<string[]> {
    const args = ['-c', 'blame.blankBoundary=false', 'blame', '-slw', '--no-textconv', range, '--', file];
    return memoized(this.blames, `${range} ${file}`, () => this.ask(args).then((text) => text.split('\n')));
  }

  private listFolder(commit: string, folder: string): Promise<string[]> {
    const args = ['--literal-pathspecs', 'ls-tree', '-z', '--name-only', commit, '--', `${folder || '.'}/`];
    return memoized(this.listings, `${commit} ${folder}`, () => this.ask(args).then(fields));
  }

  private async readRemovedLines(files: readonly string[]): Promise<RemovedLine[]> {
    if (files.length === 0) return [];
    const patch = ['-p', '-U0', '--relative', '--no-prefix', '--no-color', '--no-ext-diff', '--no-textconv'];
    const paths = ['--', ...files.map((file) => `:(literal)${file}`)];
    const patches = await Promise.all([
      this.ask(['diff-index', ...patch, 'HEAD', ...paths]),
      this.ask([...LOG, `-${MANIFEST_COMMITS_SEARCHED}`, ...patch, ...paths]),
    ]);
    const lines: RemovedLine[] = [];
    let change: Change = null;
    let file = '';
    for (const line of patches.join('\n').split('\n')) {
      if (COMMIT.test(line)) change = line;
      else if (line.startsWith('--- ')) file = line.slice(4).trimEnd();
      else if (line.startsWith('-')) lines.push({ file, text: line.slice(1), change });
    }
    return lines;
  }

  private readCommitTimes(): Promise<Map<string, number>> {
    const args = ['rev-list', '--no-merges', '--timestamp', `-${COMMITS_SEARCHED}`, 'HEAD', '--'];
    this.commits ??= this.ask(args).then(parseTimes);
    return this.commits;
  }

  private async readRemovals(): Promise<Map<string, Change>> {
    const deleted = ['-r', '-z', '--relative', '--name-only', '--no-renames', '--diff-filter=D'];
    const [staged, log] = await Promise.all([
      this.ask(['diff-index', '--cached', ...deleted, 'HEAD', '--']),
      // Given a number, `log` would count only the commits that delete something.
      this.readCommitTimes().then((times) =>
        this.ask([...LOG, '--no-walk=unsorted', ...deleted, ...times.keys(), '--']),
      ),
    ]);
    const removals = new Map<string, Change>();
    let change: Change = null;
    for (const field of [...this.checkout.deleted, ...fields(staged), ...fields(log.replaceAll('\0\n', '\0'))]) {
      if (COMMIT.test(field)) change = field;
      else if (!removals.has(field) && !this.checkout.files.has(field)) removals.set(field, change);
    }
    return removals;
  }

  private readRenames(change: Change): Promise<Rename[]> {
    const compare = change === null ? ['diff-index', 'HEAD'] : ['diff-tree', '--no-commit-id', change];
    const args = [...compare, '-r', '-z', '-M', '--relative', '--name-status', '--diff-filter=R', '--'];
    return memoized(this.renames, change, () => this.ask(args).then(parseRenames));
  }

  private async ask(args: string[]): Promise<string> {
    // A partial clone would otherwise download what it lacks.
    const place = { cwd: this.checkout.root, env: { GIT_NO_LAZY_FETCH: '1' } };
    return (await tryGit(place, ['-c', 'core.quotePath=false', ...args])).stdout;
  }
}

function parseTimes(output: string): Map<string, number> {
  return new Map(
    [...output.matchAll(/(\d+) (\w+)/g)].map(([, seconds, commit = '']) => [commit, Number(seconds) * 1000]),
  );
}

function parseRenames(output: string): Rename[] {
  const entries = [...output.matchAll(/R(\d+)\0([^\0]+)\0([^\0]+)\0/g)];
  return entries.map(([, similarity, from = '', to = '']) => ({ from, to, similarity: Number(similarity) }));
}

/** A folder went where most of its `files` went, and certainly so if they all did. */
function findDestination(path: string, files: number, renames: readonly Rename[]): Move | null {
  const own = renames.find((rename) => rename.from === path);
  if (own) return { to: own.to, certain: own.similarity >= CERTAIN_SIMILARITY };
  const arrivals = tally(
    renames.flatMap(({ from, to }) => {
      const rest = from.slice(path.length);
      return isInside(from, path) && to.endsWith(rest) ? [to.slice(0, -rest.length)] : [];
    }),
  );
  const most = [...arrivals].find(([, arrived]) => arrived > files / 2);
  return most ? { to: most[0], certain: most[1] === files } : null;
}
