import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { bodyLimit } from 'hono/body-limit';
import { stream } from 'hono/streaming';
import { z } from 'zod';
import { userPath } from '../adapters/agents/login';
import { worktreeOf } from '../adapters/git/find-root';
import type { Caller } from '../domain/caller';
import { LaybyError, toFailure } from '../domain/errors';
import { operator } from '../home/dashboard-operator';
import type { Daemon } from '../service/context';
import { invoke } from '../service/invoke';
import { BUILD } from '../system/build';
import { readAsset, serveAsset } from './assets';
import { feed } from './feed';
import { refuse, requireToken, shell } from './guard';
import type { SitePlan } from './site';
import { PAGE_OPERATIONS, type PageRequest } from './wire';

const MAX_BODY_BYTES = 2 * 2 ** 20;

const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((rule) => `${rule} 'none'`),
  "require-trusted-types-for 'script'",
].join('; ');

const pageRequest = z.strictObject({
  operation: z.enum(PAGE_OPERATIONS),
  input: z.unknown().optional(),
  request: z.string().regex(/^[0-9a-f]{20,64}$/),
  cwd: z
    .string()
    .regex(/^[^\0]{1,1024}$/)
    .optional(),
});

function callerOf({ request, cwd: requestedCwd }: Pick<PageRequest, 'request' | 'cwd'>): Caller {
  const { env, cwd: base } = operator();
  const cwd = requestedCwd ? resolve(base, userPath(requestedCwd, env)) : base;
  if (requestedCwd && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new LaybyError('invalid', `${cwd} is not a folder; give the path of a git repository.`);
  return { request, cwd, env: { ...env, PWD: cwd }, pid: process.pid, startedAt: Date.now(), outages: [] };
}

export const dashboardSite = (daemon: Daemon): SitePlan => ({
  name: 'dashboard',
  policy: POLICY,
  routes(app, keys) {
    const { view, host } = daemon.engine;
    const html = readAsset('index.html');
    app.get('/', (c) => shell(c, keys, html));
    for (const name of ['main.js', 'main.css', 'icon.svg']) app.get(`/${name}`, serveAsset(name));
    app.use(requireToken(keys, 'layby dashboard'));

    app.get('/api/feed', (c) => {
      c.header('content-type', 'application/x-ndjson');
      return stream(c, async (lines) => {
        const controller = new AbortController();
        lines.onAbort(() => controller.abort());
        const welcome = { build: BUILD.id, host, now: Date.now(), repo: worktreeOf(operator().cwd) };
        for await (const update of feed({ view, host }, welcome, controller.signal))
          await lines.writeln(JSON.stringify({ ...update, health: daemon.health.report() }));
      });
    });

    const limit = bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: (c) => refuse(c, 413, { kind: 'invalid', message: 'The request is over the limit of 2 MB.' }),
    });
    app.post('/api/call', limit, async (c) => {
      const { data } = pageRequest.safeParse(await c.req.json().catch(() => undefined));
      if (!data) return refuse(c, 400, { kind: 'invalid', message: 'That is not a call which the dashboard makes.' });
      const { operation, input } = data;
      try {
        const invocation = { operation, input, caller: callerOf(data), signal: c.req.raw.signal, progress: () => {} };
        return c.json({ result: await invoke(daemon, invocation) });
      } catch (error) {
        if (!(error instanceof LaybyError)) throw error;
        return refuse(c, 422, toFailure(error));
      }
    });
  },
});
