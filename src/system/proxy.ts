import type { Dispatcher } from 'undici';
import type { Env } from '../domain/process';

/**
 * Sends requests by the proxy variables in `env`, which Node itself ignores. With `direct`, those hosts bypass the proxy
 * too. The caller destroys it.
 */
export async function proxyDispatcher(env: Env, direct: string[] = []): Promise<Dispatcher> {
  const { EnvHttpProxyAgent } = await import('undici');
  const setting = (name: string): string => env[name] ?? env[name.toUpperCase()] ?? '';
  const proxy = (name: string): string => setting(name).replace(/^(?!\w+:\/\/)(?=.)/, 'http://');
  const bypassed = setting('no_proxy').trim();
  // Every setting is explicit, so none comes from this process's own environment.
  const noProxy = bypassed === '*' ? bypassed : [bypassed, ...direct].filter(Boolean).join(',');
  try {
    return new EnvHttpProxyAgent({ httpProxy: proxy('http_proxy'), httpsProxy: proxy('https_proxy'), noProxy });
  } catch {
    // The address may hold a password, so it is not quoted.
    throw new Error('HTTPS_PROXY or HTTP_PROXY is not the address of a proxy');
  }
}

/** The bytes at `url`, by way of the proxy in `env`; undefined if they cannot be had. */
export async function download(url: string, env: Env): Promise<Buffer | undefined> {
  const [{ fetch }, dispatcher] = await Promise.all([import('undici'), proxyDispatcher(env)]);
  try {
    const response = await fetch(url, { dispatcher, signal: AbortSignal.timeout(600_000) }).catch(() => undefined);
    return response?.ok ? Buffer.from(await response.arrayBuffer()) : undefined;
  } finally {
    await dispatcher.destroy();
  }
}
