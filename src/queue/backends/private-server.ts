import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { CtxdError, messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import { jobMarker, makeRuntimeDir, type Project } from '../../files/project.ts';
import { supervise } from '../../process/supervise.ts';
import { withTimeout } from '../server.ts';

const MOST_RESTARTS = 5;
const LOG_TAIL = 2000;
/** The wording around these words, and their letter case, differ between versions. */
const READY = /ready to accept connections/i;

export function describePrivate(program: string): string {
  return `${program}, started privately on a unix socket`;
}

/** Runs a Valkey or Redis for this daemon alone. It keeps nothing on disk and has no TCP port. */
export class PrivateServer {
  readonly socket: string;
  readonly description: string;
  /** The promise rejects, with the server's last output, if the server never comes up. */
  readonly ready: Promise<void>;
  private readonly stopping = new AbortController();
  private ended: Promise<void> = Promise.resolve();
  private log = '';

  constructor(
    private readonly program: string,
    private readonly project: Project,
    private readonly warn: (message: string) => void,
  ) {
    makeRuntimeDir(project);
    this.socket = join(project.runtimeDir, 'queue.sock');
    this.description = describePrivate(program);
    const started = new Promise<void>((done, fail) => {
      this.ended = this.keepRunning(done).catch(fail);
    });
    this.ready = withTimeout(started, program);
    // The start may fail while BullMQ is still loading, before anything awaits it.
    this.ready.catch(() => {});
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.ended;
    rmSync(this.socket, { force: true });
  }

  private async keepRunning(onReady: () => void): Promise<void> {
    let hasServed = false;
    for (let restarts = 0; restarts <= MOST_RESTARTS; restarts++) {
      await this.runOnce(() => {
        hasServed = true;
        onReady();
      });
      if (this.stopping.signal.aborted) return;
      if (!hasServed) throw new CtxdError(`${this.program} did not start: ${this.lastLogLine()}`);
    }
    const advice = 'Restart the daemon; with CTXD_QUEUE=embedded it needs no server.';
    this.warn(`${this.program} died ${MOST_RESTARTS + 1} times, so no job can run: ${this.lastLogLine()}. ${advice}`);
  }

  private async runOnce(onReady: () => void): Promise<void> {
    const listening = ['--port', '0', '--unixsocket', this.socket, '--unixsocketperm', '700'];
    this.log = '';
    try {
      // Cleaners of /tmp remove folders while a daemon runs.
      makeRuntimeDir(this.project);
      await supervise([this.program, ...listening, '--save', '', '--maxmemory-policy', 'noeviction'], {
        cwd: this.project.runtimeDir,
        // The server refuses to start under a locale that is not installed.
        env: { ...process.env, LC_ALL: 'C' },
        marker: jobMarker(this.project),
        sandbox: [],
        signal: this.stopping.signal,
        onOutput: (chunk) => {
          const log = this.log + chunk.toString();
          if (READY.test(log)) onReady();
          // What it prints while starting well says nothing about a later death.
          this.log = READY.test(log) ? '' : log.slice(-LOG_TAIL);
        },
      });
    } catch (error) {
      this.log = messageOf(error);
    }
  }

  private lastLogLine(): string {
    return oneLine(this.log.trimEnd().split('\n').at(-1) || 'it printed nothing');
  }
}
