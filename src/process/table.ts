import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { MB } from '../core/limits.ts';

export interface ProcessRow {
  pid: number;
  parent: number;
  name: string;
  /** With the pid, the start tells a process from a later one that reuses the number. Its unit is the table's own. */
  startedAt: number;
}

/** A table says nothing of a process that has ended, reaped or not. */
interface ProcessTable {
  pids(): number[];
  /** Returns those that run a program of this name. */
  named(name: string): number[];
  rows(pids: number[]): ProcessRow[];
  /** Returns those whose environment has an entry that starts so. A final NUL asks for the whole entry. */
  withVariable(pids: number[], assignmentPrefix: string): number[];
  commands(pids: number[]): Map<number, string[]>;
  workingFolders(pids: number[]): Map<number, string>;
}

const procTable: ProcessTable = {
  pids: () => readdirSync('/proc').map(Number).filter(Number.isInteger),
  named: (name) => procTable.pids().filter((pid) => readProc(pid, 'comm') === `${name}\n`),
  rows: (pids) =>
    pids.flatMap((pid) => {
      const stat = readProc(pid, 'stat');
      // The program's name comes second, in brackets, and may itself hold spaces and brackets.
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (!stat || fields[0] === 'Z') return [];
      const name = stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')'));
      return { pid, parent: Number(fields[1]), name, startedAt: Number(fields[19]) };
    }),
  withVariable: (pids, prefix) => pids.filter((pid) => `\0${readProc(pid, 'environ')}`.includes(`\0${prefix}`)),
  commands: (pids) => new Map(pids.map((pid) => [pid, readProc(pid, 'cmdline').split('\0')])),
  workingFolders(pids) {
    const folders = new Map<number, string>();
    for (const pid of pids) {
      try {
        folders.set(pid, readlinkSync(`/proc/${pid}/cwd`));
      } catch {
        // The process has ended, or is another user's.
      }
    }
    return folders;
  },
};

function readProc(pid: number, file: string): string {
  try {
    // With any other encoding, Node allocates 64 kB for each of these files, which have no size.
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    // The process has ended, or is another user's.
    return '';
  }
}

const PS_ROW = /^ *(\d+) +(\d+) +([^Z ]\S*) +\w+ +(\w+ +\d+ [\d:]+ \d+) +(.*?) *$/gm;
const columns = (...names: string[]): string[] => names.flatMap((name) => ['-o', `${name}=`]);

/** Only the options that the `ps` of macOS and that of Linux share are used, so that Linux can test them. */
export const psTable: ProcessTable = {
  pids: () =>
    ask('ps', ['-A', ...columns('pid')])
      .split('\n')
      .filter(Boolean)
      .map(Number),
  named: (name) => psTable.rows(psTable.pids()).flatMap((row) => (row.name === name ? row.pid : [])),
  rows(pids) {
    if (pids.length === 0) return [];
    const wanted = new Set(pids);
    const which = pids.length === 1 ? ['-p', String(pids[0])] : ['-A'];
    return [...ask('ps', ['-ww', ...which, ...columns('pid', 'ppid', 'stat', 'lstart', 'ucomm')]).matchAll(PS_ROW)]
      .filter(([, pid]) => wanted.has(Number(pid)))
      .map(([, pid, parent, , start, name = '']) => ({
        pid: Number(pid),
        parent: Number(parent),
        name,
        startedAt: Date.parse(`${start} UTC`) / 1000,
      }));
  },
  withVariable(pids, prefix) {
    if (pids.length === 0) return [];
    // The environment follows the arguments, and spaces part them all.
    return ask('ps', ['eww', ...columns('pid', 'command'), '-p', pids.join(',')])
      .split('\n')
      .filter((line) => `${line} `.includes(` ${prefix.replace('\0', ' ')}`))
      .map((line) => Number.parseInt(line, 10))
      .filter((pid) => pids.includes(pid));
  },
  commands(pids) {
    const lines = pids.length === 0 ? '' : ask('ps', ['-ww', ...columns('pid', 'command'), '-p', pids.join(',')]);
    return new Map(
      [...lines.matchAll(/^ *(\d+) +(.*)$/gm)].map(([, pid, words = '']) => [Number(pid), words.split(' ')]),
    );
  },
  workingFolders(pids) {
    if (pids.length === 0) return new Map();
    // In the C locale lsof would escape every letter that is not ASCII.
    const fields = ask('lsof', ['-nPwa', '-d', 'cwd', '-Fn', '-p', pids.join(',')], 'en_US.UTF-8');
    return new Map([...fields.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)].map(([, pid, cwd = '']) => [Number(pid), cwd]));
  },
};

/** The system's own program is used whatever the user's PATH is, and its dates are in one language and zone. */
function ask(program: string, args: string[], characters = 'C'): string {
  const env = { PATH: '/bin:/usr/bin:/usr/sbin', LC_CTYPE: characters, TZ: 'UTC' };
  return spawnSync(program, args, { env, encoding: 'utf8', maxBuffer: 256 * MB }).stdout ?? '';
}

/** macOS has no /proc. */
export const processTable: ProcessTable = existsSync('/proc/self/stat') ? procTable : psTable;
