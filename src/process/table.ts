import { existsSync, readdirSync, readFileSync } from 'node:fs';

/** One row of Linux's process table. Without /proc, as on macOS, the table is empty. */
export interface ProcessRow {
  pid: number;
  parent: number;
  name: string;
  /** Clock ticks since boot. With the pid, it tells a process from a later one that reuses the number. */
  startedAt: number;
}

export function listPids(): number[] {
  return existsSync('/proc/self') ? readdirSync('/proc').map(Number).filter(Number.isInteger) : [];
}

export function rowsOf(pids: number[]): ProcessRow[] {
  return pids.flatMap((pid) => processRow(pid) ?? []);
}

/** Null for a process that has ended, reaped or not. */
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
    // It has ended, or is another user's.
    return '';
  }
}
