// The Temporal UI behind the guard, read-only and with payloads decrypted. It has its own port and token, so that
// its scripts never share an origin with the dashboard's token.

import type { Context } from 'hono';
import { proxy } from 'hono/proxy';
import { LaybyError } from '../domain/errors';
import { setFields } from '../domain/set-fields';
import type { Engine } from '../engine/engine';
import type { SealedCodec } from '../engine/temporal/codec';
import { serveAsset } from './assets';
import { refuse, requireToken, shell } from './guard';
import type { SitePlan } from './site';

// The UI's own page narrows scripts further, by hash.
const POLICY = [
  "default-src 'self'",
  ...['script', 'style'].map((kind) => `${kind}-src 'self' 'unsafe-inline'`),
  ...['img', 'font'].map((kind) => `${kind}-src 'self' data:`),
  ...['base-uri', 'form-action', 'frame-ancestors'].map((rule) => `${rule} 'self'`),
].join('; ');

const SIGN_IN = 'temporal-sign-in.js';

/** A payload as the codec protocol carries it, in base64. */
interface JsonPayload {
  metadata?: Record<string, string>;
  data?: string;
}

/** A payload that was not encrypted with this key, such as a search attribute, is returned unchanged. */
function decryptPayload(codec: SealedCodec, payload: JsonPayload): JsonPayload {
  const plain = codec.open({ data: Buffer.from(payload.data ?? '', 'base64') });
  if (!plain) return payload;
  const base64 = (bytes?: Uint8Array | null): string => Buffer.from(bytes ?? []).toString('base64');
  const metadata = Object.entries(plain.metadata ?? {}).map(([key, value]) => [key, base64(value)]);
  return { metadata: Object.fromEntries(metadata), data: base64(plain.data) };
}

/** Proxies this request, or a plain `GET` of `path`, to the UI server at `upstream`. */
async function forward(c: Context, upstream: string, path?: string): Promise<Response> {
  const { pathname, search } = new URL(c.req.url);
  const url = setFields(new URL(upstream), path ? { pathname: path } : { pathname, search });
  const { authorization, host, origin, referer, ...headers } = c.req.header();
  try {
    return await proxy(url, { ...(!path && { raw: c.req.raw, headers }), redirect: 'manual' });
  } catch {
    throw new LaybyError('unreachable', `The Temporal UI at ${url.origin} does not answer.`, { recovery: 'layby ui' });
  }
}

export const temporalUiSite = ({ codec, namespace }: Engine, upstream: () => string): SitePlan => ({
  name: 'ui',
  policy: POLICY,
  routes(app, keys) {
    app.get(`/${SIGN_IN}`, serveAsset(SIGN_IN));
    app.get('/:file{(?:_app/[\\w./-]+|[\\w-]+\\.(?:ico|png|svg))}', (c) => forward(c, upstream()));
    // A frame in which the UI shows a summary. It only turns its own query from Markdown into HTML.
    app.get('/render', async (c) => {
      c.res = await forward(c, upstream());
      c.header('content-security-policy', "script-src 'none'", { append: true });
    });
    app.get('/:page{(?!api/).*}', async (c) => {
      const html = await (await forward(c, upstream(), '/')).text();
      return shell(c, keys, html.replace('<head>', `<head><script src="/${SIGN_IN}"></script>`));
    });
    app.use(requireToken(keys, 'layby ui'));

    app.get('/api/v1/settings', async (c) => {
      const response = await forward(c, upstream());
      const cookie = response.headers.get('set-cookie');
      if (cookie) c.header('set-cookie', cookie);
      return c.json({
        ...(await response.json()),
        Codec: { Endpoint: `${new URL(c.req.url).origin}/api/codec` },
        DefaultNamespace: namespace,
        DisableWriteActions: true,
        NotifyOnNewVersion: false,
      });
    });
    app.post('/api/codec/decode', async (c) => {
      const { payloads = [] } = await c.req.json<{ payloads?: JsonPayload[] }>();
      return c.json({ payloads: payloads.map((payload) => decryptPayload(codec, payload)) });
    });
    app.get('/api/*', (c) => forward(c, upstream()));
    app.post('/api/v1/namespaces/:namespace/workflows/:id/query/:query', (c) => forward(c, upstream()));
    app.all('*', (c) =>
      refuse(c, 403, { kind: 'not_allowed', message: 'This UI only reads; steer with layby or its dashboard.' }),
    );
  },
});
