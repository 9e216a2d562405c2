import { timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { livingDaemon } from '../daemon/rpc/submit.ts';
import { sha256 } from '../files/hash.ts';
import { jobMarker, type Project } from '../files/project.ts';
import { holdsConnection } from '../process/peer.ts';
import { ProcessTree } from '../process/tree.ts';
import type { Site } from './site.ts';

/** Any port is allowed, because the near end of an SSH tunnel may have another. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

const PAGE_POLICY = [
  "default-src 'none'",
  ...['script-src', 'style-src', 'img-src', 'connect-src', 'frame-src', 'form-action'].map((kind) => `${kind} 'self'`),
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

const HEADERS = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy': PAGE_POLICY,
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

/** Lets through only a request that names this machine, has the token, and comes from no other site and no job. */
export function guard({ project, token }: Site): MiddlewareHandler<{ Bindings: HttpBindings }> {
  const cleared = new WeakSet<Socket>();
  const digest = (text: string): Buffer => Buffer.from(sha256(text));
  return async (context, next) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    const { host = '', origin } = context.req.header();
    if (!OWN_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`)) {
      return context.text('ctxd answers only its own pages, at 127.0.0.1 or localhost.\n', 403);
    }
    if (!timingSafeEqual(digest(context.req.query('token') ?? ''), digest(token))) {
      return context.text('The token is missing or out of date. Open the URL that `ctxd web` printed last.\n', 401);
    }
    const { socket } = context.env.incoming;
    if (!cleared.has(socket) && isFromJob(project, socket)) {
      return context.text('ctxd refuses its own jobs. A person must open this page.\n', 403);
    }
    cleared.add(socket);
    return next();
  };
}

/** ctxd stores the token nowhere, but `nohup.out` or a browser's history may, and a job can read those. */
function isFromJob(project: Project, { remotePort = 0, localPort = 0 }: Socket): boolean {
  const daemon = livingDaemon(project);
  const jobs = daemon ? ProcessTree.startedSince(`${jobMarker(project)}=`, daemon.startedAt ?? 0).living() : [];
  return holdsConnection(jobs, { theirs: remotePort, ours: localPort });
}
