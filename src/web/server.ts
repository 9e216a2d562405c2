import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { hasCode, UsageError } from '../core/errors.ts';
import { observe } from '../daemon/rpc/observe.ts';
import type { Project } from '../files/project.ts';
import { Live } from './live.ts';
import { createApp } from './routes.ts';
import { Site } from './site.ts';

const HOST = '127.0.0.1';

interface ServerOptions {
  /** With 0, the system chooses a free port. */
  port: number;
  renderReport(): Promise<string>;
}

/** Serves for as long as this process lives, and returns the URL. The token is kept in no file, argument or variable. */
export async function startServer(project: Project, { port, renderReport }: ServerOptions): Promise<string> {
  const observed = await observe(project);
  const server = createServer();
  await once(server.listen(port, HOST), 'listening').catch((error) => {
    if (!hasCode(error, 'EADDRINUSE', 'EACCES')) throw error;
    const cause = hasCode(error, 'EACCES') ? 'needs more rights than you have' : 'is in use';
    throw new UsageError(`Port ${port} ${cause}. Give another with --port, or run \`ctxd web\` for any free one.`);
  });
  const site = new Site(project, new Live(project, observed), randomBytes(24).toString('hex'));
  server.on('request', getRequestListener(createApp(site, renderReport).fetch));
  return `http://${HOST}:${(server.address() as AddressInfo).port}${site.href('/')}`;
}
