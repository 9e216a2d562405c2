import { messageOf } from '../core/errors.ts';
import type { Role } from '../core/schema/agent.ts';
import type { Project } from '../files/project.ts';
import { PrivateServer } from './backends/private-server.ts';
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

/** Opens one queue for each role, empty: the journal is the truth and the queues are disposable. */
export async function openQueues(options: QueueOptions): Promise<Queues> {
  const server = await openServer(options);
  const { Lanes } = await import('./lanes.ts');
  const queues = new Lanes(server, options);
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
    (await import('./backends/embedded.ts')).openEmbedded(options.project, description);
  const choice = chooseServer(options.url);
  if (choice.kind === 'embedded') return embedded(choice.description);
  if (choice.kind === 'url') return (await import('./backends/redis.ts')).openUrl(choice.url, options);
  const own = new PrivateServer(choice.program, options);
  try {
    return await (await import('./backends/redis.ts')).openPrivate(own, options);
  } catch (error) {
    await own.stop();
    return embedded(describeFallback(messageOf(error)));
  }
}
