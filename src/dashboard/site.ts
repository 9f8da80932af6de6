import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { LaybyError, toFailure } from '../domain/errors';
import { readOrDiscard, writeJson } from '../system/files';
import { log } from '../system/log';
import { inHome } from '../system/paths';
import { guard, refuse } from './guard';
import { Keys, newSecret } from './keys';

const REBIND_MS = 1500;

export interface SitePlan {
  /** Its port and token are kept in the home, as `<name>.json`. */
  name: string;
  /** The content security policy. */
  policy: string;
  routes(app: Hono, keys: Keys): void;
}

export interface Links {
  url: string;
  launch_url: string;
}

async function bind(port: number): Promise<Server> {
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return server;
}

/** A process that has just ended can keep its port for a moment. */
async function rebind(port: number): Promise<Server | undefined> {
  for (const deadline = Date.now() + REBIND_MS; Date.now() < deadline; await sleep(50)) {
    const server = await bind(port).catch(() => undefined);
    if (server) return server;
  }
  return undefined;
}

/** A guarded web server on loopback, which keeps its port and token from one daemon to the next. */
export class Site {
  private constructor(
    private readonly server: Server,
    private readonly keys: Keys,
  ) {}

  static async open({ name, policy, routes }: SitePlan, newToken: boolean): Promise<Site> {
    const file = inHome(`${name}.json`);
    const saved = readOrDiscard<{ port: number; token: string }>(file);
    const rebound = saved && (await rebind(saved.port));
    const server = rebound ?? (await bind(0));
    // Replace the token if the port changed: an open page may have sent it to whatever now has the old port.
    const keys = new Keys(saved && rebound && !newToken ? saved.token : newSecret());
    const site = new Site(server, keys);
    const app = new Hono().use(guard(site.port, keys, policy)).onError((error, c) => {
      if (!(error instanceof LaybyError) && !c.req.raw.signal.aborted) log(`a request to the ${name} failed`, error);
      return refuse(c, 500, toFailure(error));
    });
    routes(app, keys);
    server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));
    writeJson(file, { port: site.port, token: keys.token });
    return site;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  links(path: string, hash = ''): Links {
    const base = `http://127.0.0.1:${this.port}${path}`;
    return { url: `${base}?token=${this.keys.token}${hash}`, launch_url: `${base}?code=${this.keys.newCode()}${hash}` };
  }

  async close(): Promise<void> {
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }
}
