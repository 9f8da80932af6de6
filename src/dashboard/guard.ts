// Keeps other web pages and other local users from running commands as this user.
// No cookie is used: a browser would send it to every other server on 127.0.0.1, whatever its port.
import type { Context, MiddlewareHandler } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Failure } from '../domain/errors';
import type { Keys } from './keys';

export const refuse = (c: Context, status: ContentfulStatusCode, failure: Failure): Response =>
  c.json({ failure }, status);

const forbid = (c: Context, code: string, message: string): Response =>
  refuse(c, 403, { kind: 'not_allowed', code, message });

/** Checks `Host` and `Origin`, exchanges a one-time code for the token, and sets security headers on every response. */
export const guard =
  (port: number, keys: Keys, policy: string): MiddlewareHandler =>
  async (c, next) => {
    const { host, origin } = c.req.header();
    const code = c.req.query('code');
    if (host !== `127.0.0.1:${port}` && host !== `localhost:${port}`) {
      c.res = forbid(c, 'WRONG_HOST', `This page is served only as 127.0.0.1:${port} or localhost:${port}.`);
    } else if (origin !== undefined && origin !== `http://${host}`) {
      c.res = forbid(c, 'WRONG_ORIGIN', 'Requests from other pages are refused.');
    } else if (code !== undefined && keys.redeem(code)) {
      const url = new URL(c.req.url);
      url.search = `token=${keys.token}`;
      c.res = c.redirect(url, 303);
    } else await next();

    c.header('content-security-policy', policy, { append: true });
    c.header('cross-origin-opener-policy', 'same-origin');
    c.header('cross-origin-resource-policy', 'same-origin');
    c.header('referrer-policy', 'same-origin');
    c.header('x-content-type-options', 'nosniff');
    if (!c.res.headers.has('cache-control')) c.header('cache-control', 'no-store');
  };

const hasBearer = (c: Context, keys: Keys): boolean =>
  keys.accepts(/^Bearer (.+)$/i.exec(c.req.header('authorization') ?? '')?.[1]);

export const requireToken =
  (keys: Keys, recovery: string): MiddlewareHandler =>
  async (c, next) =>
    hasBearer(c, keys)
      ? next()
      : refuse(c, 401, { kind: 'unauthenticated', message: 'The token is missing or wrong.', recovery });

/** A page's empty shell. It is sent with a 401 too, because on a reload only its script has the token. */
export const shell = (c: Context, keys: Keys, html: string): Response =>
  c.html(html, keys.accepts(c.req.query('token')) || hasBearer(c, keys) ? 200 : 401);
