import { timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { sha256 } from '../files/hash.ts';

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

/** Lets through only a request that names this machine, comes from no other site and has the token. */
export function guard(token: string): MiddlewareHandler {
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
    return next();
  };
}
