import type { BackendFactory } from 'bullmq';
import { UsageError } from '../core/errors.ts';
import { MINUTE_MS } from '../core/limits.ts';
import { findProgram } from '../process/run.ts';

/** A running server, whichever kind it is, as BullMQ needs it. */
export interface Server {
  backend: 'redis' | 'embedded';
  description: string;
  createBackend: BackendFactory;
  close(): Promise<void>;
}

type ServerChoice =
  { kind: 'url'; url: string } | { kind: 'private'; program: string } | { kind: 'embedded'; description: string };

/** Every queue and worker reports each failed reconnection, which would fill a night's log. */
export const REPEAT_ERROR_MS = MINUTE_MS;

const PROGRAMS = ['valkey-server', 'redis-server'];

export function chooseServer(url: string | null): ServerChoice {
  const forced = process.env.CTXD_QUEUE;
  if (forced === 'embedded') {
    return { kind: 'embedded', description: 'embedded Postgres, as CTXD_QUEUE asks (Valkey is lighter)' };
  }
  if (forced) throw new UsageError(`CTXD_QUEUE is "${forced}". Set it to "embedded", or unset it.`);
  if (url !== null) return { kind: 'url', url };
  const program = PROGRAMS.map((name) => findProgram(name)).find((path) => path !== null);
  if (program) return { kind: 'private', program };
  return { kind: 'embedded', description: 'embedded Postgres (Valkey is lighter: install it and ctxd will use it)' };
}

export function describePrivate(program: string): string {
  return `${program}, started privately on a unix socket`;
}

export function describeFallback(cause: string): string {
  return `embedded Postgres (Valkey is lighter, but ${cause})`;
}
