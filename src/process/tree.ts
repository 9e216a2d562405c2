import { setTimeout as sleep } from 'node:timers/promises';
import { hasVariable, listPids, type ProcessRow, rowsOf } from './table.ts';

/**
 * The processes that one run started: those that carry its marker variable, and their descendants. Nothing is ever
 * found by name, and a process that is older than the run is not even looked at.
 */
export class ProcessTree {
  private readonly members = new Map<number, number>();

  constructor(
    private readonly marker: string,
    private readonly candidates: () => ProcessRow[],
  ) {}

  static startingNow(marker: string): ProcessTree {
    const older = new Set(listPids());
    return new ProcessTree(marker, () => rowsOf(listPids().filter((pid) => !older.has(pid))));
  }

  static startedSince(marker: string, ticks: number): ProcessTree {
    return new ProcessTree(marker, () => rowsOf(listPids()).filter((row) => row.startedAt >= ticks));
  }

  /** Members are remembered, because a child that cleared its environment is only known through its living parent. */
  living(): number[] {
    const rows = this.candidates().sort((a, b) => a.startedAt - b.startedAt || a.pid - b.pid);
    const living = new Set<number>();
    for (const { pid, parent, startedAt } of rows) {
      if (pid === process.pid) continue;
      if (this.members.get(pid) !== startedAt && !living.has(parent) && !hasVariable(pid, this.marker)) continue;
      this.members.set(pid, startedAt);
      living.add(pid);
    }
    return [...living];
  }

  /** Repeats, since a member may fork between being listed and being killed. */
  async kill(): Promise<void> {
    for (let round = 0; round < 200; round++) {
      const living = this.living();
      if (living.length === 0) return;
      for (const pid of living) signal(pid, 'SIGKILL');
      await sleep(round);
    }
  }
}

/** A negative pid names a process group. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It ended first.
  }
}
