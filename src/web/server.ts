import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { hasCode, UsageError } from '../core/errors.ts';
import { observe } from '../daemon/rpc/observe.ts';
import type { Project } from '../files/project.ts';
import { act } from './actions.ts';
import { Live } from './live.ts';
import { createApp } from './routes.ts';
import { Site } from './site.ts';

const HOST = '127.0.0.1';

interface ServerOptions {
  /** With 0, the system chooses a free port. */
  port: number;
  signal: AbortSignal;
  renderReport(): Promise<string>;
  onListening(url: string): void;
}

/** Serves until `signal` aborts and the commands under way have ended. The token is kept in no file, argument or variable. */
export async function serve(
  project: Project,
  { port, signal, renderReport, onListening }: ServerOptions,
): Promise<void> {
  const observed = await observe(project);
  const server = createServer();
  await once(server.listen(port, HOST), 'listening').catch((error) => {
    if (!hasCode(error, 'EADDRINUSE', 'EACCES')) throw error;
    const cause = hasCode(error, 'EACCES') ? 'needs more rights than you have' : 'is in use';
    throw new UsageError(`Port ${port} ${cause}. Give another with --port, or run \`ctxd web\` for any free one.`);
  });
  const site = new Site(project, new Live(project, observed), randomBytes(24).toString('hex'));
  const underWay = new Set<Promise<string>>();
  const trackAction = (form: unknown): Promise<string> => {
    const action = act(site, form, signal).finally(() => underWay.delete(action));
    underWay.add(action);
    return action;
  };
  server.on('request', getRequestListener(createApp(site, { renderReport, act: trackAction }).fetch));
  onListening(`http://${HOST}:${(server.address() as AddressInfo).port}${site.href('/')}`);
  if (!signal.aborted) await once(signal, 'abort');
  server.close();
  await Promise.allSettled(underWay);
}
