import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { webhook } from '../../src/adapters/notify/webhook';
import { download } from '../../src/system/proxy';

const [tunnels, logins] = [[], []];
const site = createServer((request, response) => {
  logins.push(request.headers.authorization);
  response.end('bytes');
});
// It leads every plain tunnel to `site`, and refuses the others.
const proxy = createServer().on('connect', ({ url }, client) => {
  tunnels.push(url);
  client.on('error', () => {});
  if (url.endsWith(':443')) return client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  client.pipe(connect(site.address().port, '127.0.0.1').on('error', () => {})).pipe(client);
});
const addressOf = (server) => `127.0.0.1:${server.address().port}`;

beforeAll(() => Promise.all([site, proxy].map((server) => once(server.listen(0, '127.0.0.1'), 'listening'))));
beforeEach(() => void tunnels.splice(0));
afterAll(() => {
  for (const server of [site, proxy]) server.close().closeAllConnections();
});

test('a download follows the proxy variables', async () => {
  const env = { HTTPS_PROXY: addressOf(proxy), http_proxy: addressOf(proxy), NO_PROXY: '127.0.0.1' };
  expect(await download('https://releases.invalid/a.tar.gz', env)).toBeUndefined();
  for (const host of ['mirror.invalid', addressOf(site)])
    expect(String(await download(`http://${host}/a`, env))).toBe('bytes');
  expect(tunnels).toEqual(['releases.invalid:443', 'mirror.invalid:80']);
  await expect(download('https://releases.invalid/', { HTTPS_PROXY: 'http://me:secret@' })).rejects.toThrow(
    /^HTTPS_PROXY or HTTP_PROXY is not the address of a proxy$/,
  );
});

test('so does a webhook, with its login, unless it is on this machine', async () => {
  Object.assign(process.env, { https_proxy: addressOf(proxy), http_proxy: addressOf(proxy), no_proxy: '' });
  const send = (url) => webhook.send({ id: '1', title: 'Done' }, { webhook: url }, 1);
  await expect(send('https://hooks.invalid/secret')).rejects.toThrow(/^it did not answer \(\w+\)$/);
  await send('http://me:p%40ss@hooks.invalid/secret');
  expect(logins.at(-1)).toBe(`Basic ${btoa('me:p@ss')}`);
  await send(`http://${addressOf(site)}/`);
  expect(tunnels).toEqual(['hooks.invalid:443', 'hooks.invalid:80']);
});
