import { CtxdError, messageOf } from '../core/errors.ts';
import { ROLES, type Role } from '../core/schema/agent.ts';
import { withTimeout } from './deadline.ts';
import { RoleQueue } from './lane.ts';
import type { QueueOptions, Queues } from './queues.ts';
import { REPEAT_ERROR_MS, type Server } from './server.ts';

const LOSS_CHECK_MS = 1000;

/** The four roles' lanes on one server. */
export class Lanes implements Queues {
  readonly backend: Queues['backend'];
  readonly description: string;
  private readonly lanes: Record<Role, RoleQueue>;
  private readonly troubleToldAt = new Map<string, number>();
  private lossCheck: NodeJS.Timeout | null = null;
  private closing: Promise<void> | null = null;

  constructor(
    private readonly server: Server,
    private readonly options: QueueOptions,
  ) {
    this.backend = server.backend;
    this.description = server.description;
    const lane = (role: Role): RoleQueue => new RoleQueue(role, server, (error) => this.tellTrouble(error));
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
      await withTimeout(request(), 'it');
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

  private tellTrouble(cause: unknown): void {
    const error = this.trouble(cause);
    if (performance.now() - (this.troubleToldAt.get(error.message) ?? -Infinity) < REPEAT_ERROR_MS) return;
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
