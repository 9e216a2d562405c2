import { setTimeout as sleep } from 'node:timers/promises';
import { type ProcessRow, processTable } from './table.ts';

/**
 * A tree holds the processes that one run started: those that carry its marker variable, and their descendants. Nothing is ever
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
    return new ProcessTree(marker, () => readProcessRows(listPids().filter((pid) => !older.has(pid))));
  }

  static startedSince(marker: string, ticks: number): ProcessTree {
    return new ProcessTree(marker, () => readProcessRows(listPids()).filter((row) => row.startedAt >= ticks));
  }

  /** Members are remembered, because a child that cleared its environment is only known through its living parent. */
  living(): number[] {
    const rows = this.candidates().sort((a, b) => a.startedAt - b.startedAt || a.pid - b.pid);
    const marked = new Set(
      processTable.withVariable(
        rows.map(({ pid }) => pid),
        this.marker,
      ),
    );
    const living = new Set<number>();
    for (const { pid, parent, startedAt } of rows) {
      if (pid === process.pid) continue;
      if (this.members.get(pid) !== startedAt && !living.has(parent) && !marked.has(pid)) continue;
      this.members.set(pid, startedAt);
      living.add(pid);
    }
    return [...living];
  }

  /** The killing is repeated, since a member may fork between being listed and being killed. */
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
    // The process ended first.
  }
}

export function listPids(): number[] {
  return processTable.pids();
}

export function readProcessRows(pids: number[]): ProcessRow[] {
  return processTable.rows(pids);
}

/** Returns null for a process that has ended, reaped or not. */
export function processRow(pid: number): ProcessRow | null {
  return processTable.rows([pid])[0] ?? null;
}

export function hasVariable(pid: number, assignmentPrefix: string): boolean {
  return processTable.withVariable([pid], assignmentPrefix).length > 0;
}

export function isDescendantOf(ancestor: number): boolean {
  let row = processRow(process.pid);
  // On macOS the kernel is process 0, and its own parent.
  while (row && row.parent !== ancestor) row = row.parent > 0 ? processRow(row.parent) : null;
  return row !== null;
}
