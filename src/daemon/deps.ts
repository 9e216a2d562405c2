import type { Redactor } from '../core/redact.ts';
import type { Team } from '../core/team.ts';
import type { Project } from '../files/project.ts';
import type { Repository } from '../git/repository.ts';
import type { Journal } from '../journal/journal.ts';
import type { TeamSource } from './team-source.ts';

export interface DaemonDeps {
  repo: Repository;
  journal: Journal;
  teams: TeamSource;
  mode: Mode;
  /** This keeps commands and ticks from interleaving. */
  mutex: Mutex;
  loadRedactor(project: Project, team: Team): Promise<Redactor>;
  warn(message: string): void;
}

/** `start` and `lab` run until stopped, the others until nothing more can be done. */
export type Mode = 'start' | 'run' | 'one-off' | 'lab';

export type Mutex = <Value>(work: () => Promise<Value>) => Promise<Value>;

/** In the other modes a command has started the daemon for itself, and it ends with that command's work. */
export function takesFeatures(mode: Mode): boolean {
  return mode === 'start' || mode === 'run';
}

/** Returns a function that runs each piece of work after the one before has settled. */
export function createMutex(): Mutex {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
