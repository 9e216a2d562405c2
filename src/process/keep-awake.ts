import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { findProgram } from './run.ts';

/** Keeps the machine from going to sleep by itself. The screen may still go dark. */
export class KeepAwake {
  private holder: ChildProcess | null = null;

  /** A refusal is not retried until the next release, and work goes on without the hold. */
  hold(): void {
    const [program, ...args] = this.holder ? [] : findInhibitor();
    if (program === undefined) return;
    // The hold lasts as long as `cat`, which ends when its pipe closes, however this process dies.
    this.holder = spawn(program, [...args, 'cat'], { cwd: '/', stdio: ['pipe', 'ignore', 'ignore'], detached: true });
    this.holder.on('error', () => {}).unref();
  }

  release(): void {
    this.holder?.stdin?.destroy();
    this.holder = null;
  }
}

function findInhibitor(): string[] {
  const caffeinate = findProgram('caffeinate');
  if (caffeinate) return [caffeinate, '-i', '-s'];
  // The folder exists only where systemd is running.
  const inhibit = existsSync('/run/systemd/system') && findProgram('systemd-inhibit');
  return inhibit ? [inhibit, '--what=idle:sleep', '--who=ctxd', '--why=Building features'] : [];
}
