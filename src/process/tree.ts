import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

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
    const living = new Set<number>();
    for (const { pid, parent, startedAt } of rows) {
      if (pid === process.pid) continue;
      if (this.members.get(pid) !== startedAt && !living.has(parent) && !hasVariable(pid, this.marker)) continue;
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

/** This is one row of Linux's process table. Without /proc, as on macOS, the table is empty. */
interface ProcessRow {
  pid: number;
  parent: number;
  name: string;
  /** The start is in clock ticks since boot. With the pid, it tells a process from a later one that reuses the number. */
  startedAt: number;
}

export function listPids(): number[] {
  return existsSync('/proc/self') ? readdirSync('/proc').map(Number).filter(Number.isInteger) : [];
}

export function readProcessRows(pids: number[]): ProcessRow[] {
  return pids.flatMap((pid) => processRow(pid) ?? []);
}

/** Returns null for a process that has ended, reaped or not. */
export function processRow(pid: number): ProcessRow | null {
  const stat = readProc(pid, 'stat');
  // The program's name comes second, in brackets, and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!stat || fields[0] === 'Z') return null;
  const name = stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')'));
  return { pid, parent: Number(fields[1]), name, startedAt: Number(fields[19]) };
}

export function hasVariable(pid: number, assignmentPrefix: string): boolean {
  return `\0${readProc(pid, 'environ')}`.includes(`\0${assignmentPrefix}`);
}

export function isDescendantOf(ancestor: number): boolean {
  let row = processRow(process.pid);
  while (row && row.parent !== ancestor) row = processRow(row.parent);
  return row !== null;
}

function readProc(pid: number, file: string): string {
  try {
    // With any other encoding, Node allocates 64 kB for each of these files, which have no size.
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    // The process has ended, or is another user's.
    return '';
  }
}
