import { type FSWatcher, watch, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { compareWith, type Difference, type FileSet, lstatIfPresent, walk } from './fingerprint.ts';

/** The kernel drops events once 16,384 are waiting, and Node does not say so. Long before that, a watch is not believed. */
const MOST_EVENTS = 4000;
const FLUSH_MS = 2000;

/** All watches of this process share one queue in the kernel. */
let eventsSeen = 0;

/**
 * Follows a large set of files through inotify, so that learning what changed costs as much as the change and not as the set.
 * Whenever it is in any doubt it says so, and its owner looks at every file.
 */
export class FileWatch {
  private readonly watchers: FSWatcher[] = [];
  private readonly known = new Set<string>();
  private readonly touched = new Set<string>();
  private readonly roots: string;
  private isBroken = false;
  private eventsAtLastLook = eventsSeen;
  private onFlushed = (): void => {};

  /** `signal` is a file outside them that the watch may write. */
  constructor(
    private readonly files: FileSet,
    private readonly signal: string,
  ) {
    this.roots = this.identifyRoots();
    try {
      writeFileSync(signal, '');
      this.watchers.push(watch(signal, { persistent: false }, () => this.onFlushed()));
      walk(files, (path, stats) => {
        this.known.add(path);
        if (stats.isDirectory()) this.watchFolder(path);
      });
    } catch {
      // The user has no watches left.
      this.close();
    }
  }

  /** Returns null where it cannot tell. */
  async findDifference(): Promise<Difference | null> {
    if (this.isBroken || !(await this.flush())) return null;
    const mayHaveLostEvents = eventsSeen - this.eventsAtLastLook > MOST_EVENTS;
    this.eventsAtLastLook = eventsSeen;
    const touched = [...this.touched];
    if (mayHaveLostEvents || this.roots !== this.identifyRoots() || touched.some((path) => this.known.has(path)))
      return null;
    for (const path of touched) if (!lstatIfPresent(path)) this.touched.delete(path);
    const paths = [...this.touched].map((path) => relative(this.files.folder, path));
    // What lies in a new folder is new, whatever its times say.
    const { written } = compareWith({ files: 0, newest: 0 }, { ...this.files, paths });
    return { written, onlyAdded: true };
  }

  close(): void {
    this.isBroken = true;
    for (const watcher of this.watchers.splice(0)) watcher.close();
  }

  private watchFolder(folder: string): void {
    const watcher = watch(folder, { persistent: false }, (_type, name) => {
      eventsSeen++;
      this.touched.add(join(folder, name ?? ''));
    });
    this.watchers.push(watcher.on('error', () => this.close()));
  }

  /** Events come in order, so once this write has been reported, all earlier ones have. */
  private flush(): Promise<boolean> {
    return new Promise((done) => {
      const timer = setTimeout(() => done(false), FLUSH_MS);
      this.onFlushed = () => {
        clearTimeout(timer);
        // The kernel may have been read only in part, and the loop reads the rest before this runs.
        setImmediate(() => done(true));
      };
      writeFileSync(this.signal, '');
    });
  }

  /** No watch covers the folders above the set, so its top paths are looked at each time. */
  private identifyRoots(): string {
    const identify = (path: string): string => {
      const stats = lstatIfPresent(join(this.files.folder, path));
      return stats?.isDirectory()
        ? `${stats.ino} ${stats.birthtimeMs} ${stats.mode}`
        : `${stats?.ino} ${stats?.ctimeMs}`;
    };
    return this.files.paths.map(identify).join();
  }
}
