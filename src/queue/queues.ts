import { ROLES, type Role } from '../core/agent.ts';
import { CtxdError, messageOf } from '../core/errors.ts';
import type { Project } from '../files/project.ts';
import { inTime } from './deadline.ts';
import type { Lane } from './lane.ts';
import { PrivateServer } from './private-server.ts';
import { chooseServer, describeFallback, type Server } from './server.ts';

export interface QueueOptions {
  project: Project;
  url: string | null;
  /** This repository's key prefix, so that repositories can share one Redis. */
  name: string;
  /** For `supervise`. */
  marker: string;
  /** The server restarted or was flushed, so queued jobs may be gone. Add the expected job again. */
  onLost(): void;
  /** A processor threw, or the server is in trouble. The same trouble is told once a minute at most. */
  onError(error: Error): void;
}

export interface Queues {
  backend: 'redis' | 'embedded';
  /** One line for people. It never holds a password. */
  description: string;
  /**
   * Does nothing while a job with this id is queued or its processor has not returned. Fails after five seconds
   * without a server; once that is back, the job either runs or is told through `onLost`.
   */
  add(role: Role, jobId: string, data: unknown): Promise<void>;
  /** Runs the role's jobs one at a time. */
  serve(role: Role, processor: (data: unknown) => Promise<void>): Promise<void>;
  /** Neither waits for a running processor nor stops it. No callback is made afterwards. */
  close(): Promise<void>;
}

const LOSS_CHECK_MS = 1000;
const REPEAT_TROUBLE_MS = 60_000;

/** Opens one queue for each role, empty: the journal is the truth and the queues are disposable. */
export async function openQueues(options: QueueOptions): Promise<Queues> {
  const server = await openServer(options);
  const { Lane } = await import('./lane.ts');
  const queues = new OpenQueues(server, options, Lane);
  try {
    await queues.reset();
    return queues;
  } catch (error) {
    await queues.close();
    throw error;
  }
}

/** Each backend's libraries are loaded only when it is chosen, and while a private server is already starting. */
async function openServer(options: QueueOptions): Promise<Server> {
  const embedded = async (description: string): Promise<Server> =>
    (await import('./embedded.ts')).openEmbedded(options.project, description);
  const choice = chooseServer(options.url);
  if (choice.kind === 'embedded') return embedded(choice.description);
  if (choice.kind === 'url') return (await import('./redis.ts')).openUrl(choice.url, options);
  const own = new PrivateServer(choice.program, options);
  try {
    return await (await import('./redis.ts')).openPrivate(own, options);
  } catch (error) {
    await own.stop();
    return embedded(describeFallback(messageOf(error)));
  }
}

class OpenQueues implements Queues {
  readonly backend: Queues['backend'];
  readonly description: string;
  private readonly lanes: Record<Role, Lane>;
  private readonly troubleToldAt = new Map<string, number>();
  private lossCheck: NodeJS.Timeout | null = null;
  private closing: Promise<void> | null = null;

  constructor(
    private readonly server: Server,
    private readonly options: QueueOptions,
    LaneClass: typeof Lane,
  ) {
    this.backend = server.backend;
    this.description = server.description;
    const lane = (role: Role): Lane => new LaneClass(role, server, (error) => this.tellTrouble(error));
    this.lanes = {
      planner: lane('planner'),
      worker: lane('worker'),
      verifier: lane('verifier'),
      critic: lane('critic'),
    };
  }

  reset(): Promise<void> {
    return this.ask(() => Promise.all(ROLES.map((role) => this.lanes[role].reset())));
  }

  add(role: Role, jobId: string, data: unknown): Promise<void> {
    return this.ask(() => {
      this.watchForLoss();
      return this.lanes[role].add(jobId, data);
    });
  }

  serve(role: Role, processor: (data: unknown) => Promise<void>): Promise<void> {
    return this.ask(() => this.lanes[role].serve(processor, (error) => this.tell(error)));
  }

  close(): Promise<void> {
    clearTimeout(this.lossCheck ?? undefined);
    this.closing ??= Promise.all(ROLES.map((role) => this.lanes[role].close())).then(() => this.server.close());
    return this.closing;
  }

  private async ask(request: () => Promise<unknown>): Promise<void> {
    if (this.closing) throw new CtxdError('The queue is closed.');
    try {
      await inTime(request(), 'it');
    } catch (error) {
      throw this.trouble(error);
    }
  }

  /** A flush drops no connection and raises no event, so the only way to notice one is to ask. */
  private watchForLoss(): void {
    this.lossCheck ??= setTimeout(async () => {
      const lanes = Object.values(this.lanes);
      const losses = await Promise.all(lanes.map((lane) => lane.findLoss().catch((error) => this.tellTrouble(error))));
      if (this.closing) return;
      this.lossCheck = null;
      if (lanes.some((lane) => lane.isWaiting)) this.watchForLoss();
      if (losses.includes(true)) this.options.onLost();
    }, LOSS_CHECK_MS);
  }

  /** Every queue and worker reports each failed reconnection, which would fill a night's log. */
  private tellTrouble(cause: unknown): void {
    const error = this.trouble(cause);
    if (performance.now() - (this.troubleToldAt.get(error.message) ?? -Infinity) < REPEAT_TROUBLE_MS) return;
    this.troubleToldAt.set(error.message, performance.now());
    this.tell(error);
  }

  private tell(error: Error): void {
    if (!this.closing) this.options.onError(error);
  }

  /** Only the message is kept, since a Redis error holds its command, and that may be AUTH. */
  private trouble(cause: unknown): CtxdError {
    return new CtxdError(`The queue (${this.description}) failed: ${messageOf(cause)}. Run \`ctxd doctor\`.`);
  }
}
