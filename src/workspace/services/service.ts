import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { MB } from '../../core/limits.ts';
import type { Service } from '../../core/team.ts';
import { duration, excerpt } from '../../core/text.ts';
import { afterAwake } from '../../process/awake-timer.ts';
import { TailBuffer } from '../../process/buffers.ts';
import type { Env } from '../../process/run.ts';
import { type SpawnOptions, supervise } from '../../process/supervise.ts';
import { type SetupContext, SetupFailed } from '../setup-context.ts';
import { assertRoom, Cancelled } from '../shell.ts';
import { guardService, makeServiceFolder, SERVICE_MARK } from './cleanup.ts';

/**
 * One shell runs `start`, `ready` and `stop`, so that they share a sandbox and see each other's processes. It tells of each
 * step on stderr, and runs `stop` once its stdin ends. `cat` lasts as long as the server does, which so gets to exit cleanly.
 */
const HOLDER = `exec 3>&2 2>&1
{ sh -c "$1" 3>&-; echo "returned $?" >&3; } </dev/null 2>&1 | (trap '' TERM; exec cat) &
[ -z "$2" ] || {
  until said=$(sh -c "$2" 2>&1 3>&-); do [ "$said" = "$last" ] || printf '%s\\n' "$said"; last=$said; sleep 0.05; done
  echo ready >&3
} </dev/null &
read -r _
sh -c "$3" 3>&-
trap '' TERM
echo stopped >&3
wait`;

const SECONDS = { afterReturn: 120, toStop: 60 };
/** A `start` may go on after its server is ready, as to load a schema. The first time, it gets this long to show that. */
const FIRST_RETURN_MS = 1000;
const POLL_MS = 20;
const LOGGED_BYTES = MB / 2;

/** A `start` line either returns or stays in the foreground. Remembering which spares later runs the wait. */
const returns = new Map<string, boolean>();

/** Each run of a service has a folder and a port of its own, so that no run sees another's data. */
export class RunningService {
  /** These variables lead to the service. */
  readonly env: Env;
  private readonly lines: Pick<Service, 'start' | 'ready' | 'stop'>;
  private readonly output = new TailBuffer(16 * 1024);
  private readonly seen = { ready: false, stopped: false, ended: false, exitCode: null as number | null };
  private readonly kill = new AbortController();
  private readonly ended: Promise<unknown>;
  private readonly cleanUp: (hasStopped: boolean) => Promise<void>;
  private closeInput = (): void => {};
  private loggedBytes = 0;

  static async launch(
    name: string,
    service: Service,
    spawnOptions: SpawnOptions,
    context: SetupContext,
  ): Promise<RunningService> {
    return new RunningService(name, service, await findFreePort(), spawnOptions, context);
  }

  private constructor(
    private readonly name: string,
    private readonly service: Service,
    private readonly port: number,
    private readonly spawnOptions: SpawnOptions,
    private readonly context: SetupContext,
  ) {
    const dir = makeServiceFolder();
    const fill = (text: string): string => text.replaceAll('{port}', String(port)).replaceAll('{dir}', dir);
    const { start, ready, stop, env } = service;
    this.env = Object.fromEntries(Object.entries(env).map(([variable, value]) => [variable, fill(value)]));
    this.lines = { start: fill(start), ready: ready && fill(ready), stop: stop && fill(stop) };
    const options = { ...spawnOptions, env: { ...spawnOptions.env, ...this.env } };
    this.cleanUp = guardService({ dir, stop: this.lines.stop, env: this.env }, options, context.project);
    context.log.report({ type: 'check', stage: 'service', command: this.lines.start });
    const streams = {
      stdout: readLines((line) => this.log(line)),
      stderr: readLines((line) => this.onStatusLine(line)),
    };
    const argv = ['sh', '-c', HOLDER, name, this.lines.start, this.lines.ready ?? '', this.lines.stop ?? ''];
    this.ended = supervise(argv, {
      ...options,
      env: { ...options.env, [SERVICE_MARK]: dir },
      // A cancelled job still runs `stop`.
      signal: this.kill.signal,
      input: new Promise((done) => {
        this.closeInput = () => done('');
      }),
      onOutput: (chunk, stream) => streams[stream].write(chunk),
    })
      .catch((error: Error) => this.log(error.message))
      .finally(() => {
        for (const stream of Object.values(streams)) stream.end();
        this.seen.ended = true;
      });
  }

  /** Resolves once the service is ready. Otherwise it stops the service and throws. */
  async waitUntilReady(): Promise<void> {
    const started = performance.now();
    const red = await this.whyNotReady();
    const durationMs = Math.round(performance.now() - started);
    this.context.log.report({ type: 'checked', command: this.lines.start, red, durationMs });
    if (red === null) return;
    await this.stop();
    if (this.context.signal.aborted) throw new Cancelled();
    assertRoom(this.spawnOptions.cwd);
    const output = excerpt(this.output.text(), 4000);
    throw new SetupFailed(`The service "${this.name}" ${red}.`, output, `workspace.services.${this.name}`);
  }

  async stop(): Promise<void> {
    // A server in the foreground returns too if a test shuts it down, but it then leaves its port.
    if (this.seen.exitCode === 0 && (await acceptsConnection(this.port))) returns.set(this.service.start, true);
    this.closeInput();
    const timeout = afterAwake(SECONDS.toStop, () => this.kill.abort());
    await this.ended;
    timeout.stop();
    await this.cleanUp(this.seen.stopped);
  }

  private async whyNotReady(): Promise<string | null> {
    const { seen, context } = this;
    let limit = context.team.verify.timeoutSeconds;
    let readyAt: number | null = null;
    // The looks are counted, since a clock would also count the time that the machine slept.
    for (let waited = 0; waited < limit * 1000; waited += POLL_MS) {
      if (context.signal.aborted) return 'was cancelled';
      if (seen.exitCode) return `did not start: its \`start\` exited with code ${seen.exitCode}`;
      if (seen.ended) return 'was ended before it was ready';
      if (seen.exitCode === 0) limit = Math.min(limit, waited / 1000 + SECONDS.afterReturn);
      if (readyAt === null && (await this.isReady())) readyAt = waited;
      if (readyAt !== null && this.hasSettled(waited - readyAt)) return null;
      await sleep(POLL_MS);
    }
    if (readyAt === null) return `was not ready after ${duration(limit * 1000)}`;
    return `did not start: its \`start\` had not returned after ${duration(limit * 1000)}`;
  }

  private async isReady(): Promise<boolean> {
    if (this.lines.ready !== null) return this.seen.ready;
    const hasPort = JSON.stringify(this.service).includes('{port}');
    return hasPort ? acceptsConnection(this.port) : true;
  }

  private hasSettled(readyForMs: number): boolean {
    const { start } = this.service;
    if (this.seen.exitCode === 0) returns.set(start, true);
    else if (!returns.has(start) && readyForMs >= FIRST_RETURN_MS) returns.set(start, false);
    return this.seen.exitCode === 0 || returns.get(start) === false;
  }

  private onStatusLine(line: string): void {
    const exitCode = /^returned (\d+)$/.exec(line)?.[1];
    if (line === 'ready') this.seen.ready = true;
    else if (line === 'stopped') {
      this.seen.stopped = true;
      this.kill.abort();
    } else if (exitCode === undefined) this.log(line);
    else this.seen.exitCode = Number(exitCode);
  }

  private log(line: string): void {
    this.output.push(Buffer.from(`${line}\n`));
    if (this.loggedBytes > LOGGED_BYTES) return;
    this.loggedBytes += line.length + 1;
    const text = this.loggedBytes > LOGGED_BYTES ? 'The rest of its output is left out.' : line;
    this.context.log.report({ type: 'output', text: `[${this.name}] ${text}\n` });
  }
}

function readLines(onLine: (line: string) => void): PassThrough {
  const input = new PassThrough();
  createInterface({ input }).on('line', onLine);
  return input;
}

async function findFreePort(): Promise<number> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

async function acceptsConnection(port: number): Promise<boolean> {
  const socket = connect({ port, host: 'localhost', autoSelectFamily: true });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
