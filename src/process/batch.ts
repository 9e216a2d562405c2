import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { CtxdError } from '../core/errors.ts';
import type { Env } from './run.ts';

interface Reader {
  line(): Promise<string>;
  bytes(count: number): Promise<Buffer>;
}

/**
 * A batch process stays up and answers one request at a time, such as `git cat-file --batch`. A request costs a tenth of
 * what starting the program does. It starts on first use, and again after it has died.
 */
export class BatchProcess {
  private session: Session | null = null;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly command: { argv: string[]; cwd: string; env: Env }) {}

  ask<Answer>(request: string | Buffer, read: (reader: Reader) => Promise<Answer>): Promise<Answer> {
    const answer = this.turn.then(() => {
      if (!this.session || this.session.ended) this.session = new Session(this.command);
      const { session } = this;
      session.keepAlive(true);
      session.child.stdin.write(request);
      // Between requests, the program is no reason for this process to stay.
      return read(session).finally(() => session.keepAlive(false));
    });
    this.turn = answer.catch(() => {});
    return answer;
  }

  /** The program ends when its input does, so it cannot outlive this process either. */
  close(): void {
    this.session?.child.stdin.end();
    this.session = null;
  }
}

class Session implements Reader {
  readonly child: ChildProcessWithoutNullStreams;
  ended = false;
  private chunks: Buffer[] = [];
  private size = 0;
  private stderr = '';
  private wake = (): void => {};

  constructor({ argv: [program = '', ...args], cwd, env }: { argv: string[]; cwd: string; env: Env }) {
    this.child = spawn(program, args, { cwd, env, detached: true });
    this.child.stdin.on('error', () => {});
    this.child.stderr.on('data', (chunk: Buffer) => {
      this.stderr = `${this.stderr}${chunk}`.slice(-2000);
    });
    this.child.stdout.on('data', (chunk: Buffer) => {
      this.chunks.push(chunk);
      this.size += chunk.length;
      this.wake();
    });
    this.child.on('error', (error) => this.end(error.message)).on('close', () => this.end(''));
  }

  async line(): Promise<string> {
    for (;;) {
      const end = this.joined().indexOf('\n');
      if (end >= 0) return (await this.bytes(end + 1)).toString('utf8', 0, end);
      await this.more();
    }
  }

  async bytes(count: number): Promise<Buffer> {
    while (this.size < count) await this.more();
    const all = this.joined();
    this.chunks = all.length > count ? [all.subarray(count)] : [];
    this.size -= count;
    return all.subarray(0, count);
  }

  /** Sets whether the program, with its pipes, is a reason for this process to stay. */
  keepAlive(wanted: boolean): void {
    for (const handle of [this.child, ...(this.child.stdio as unknown[] as Socket[])])
      handle[wanted ? 'ref' : 'unref']();
  }

  private joined(): Buffer {
    if (this.chunks.length > 1) this.chunks = [Buffer.concat(this.chunks)];
    return this.chunks[0] ?? Buffer.alloc(0);
  }

  private async more(): Promise<void> {
    if (this.ended) throw new CtxdError(`${this.child.spawnfile} failed: ${this.stderr.trim() || 'it was ended'}`);
    await new Promise<void>((done) => {
      this.wake = done;
    });
  }

  private end(reason: string): void {
    this.ended = true;
    this.stderr += reason;
    this.wake();
  }
}
