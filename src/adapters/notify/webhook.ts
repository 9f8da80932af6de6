import { unescape as decode } from 'node:querystring';
import type { Env } from '../../domain/process';
import { withoutMarkup } from '../../domain/text';
import { errorCode } from '../../system/files';
import { proxyDispatcher } from '../../system/proxy';
import { type Channel, SEND_LIMIT_MS } from './channel';

/** A proxy would take these for its own machine. */
const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

const basicLogin = ({ username, password }: URL): Record<string, string> =>
  username || password
    ? { authorization: `Basic ${Buffer.from(decode(`${username}:${password}`)).toString('base64')}` }
    : {};

/** The URL is often the only secret that guards a webhook, so no error may quote it. */
export const webhook: Channel = {
  isOn: (settings) => settings.webhook !== undefined,
  async send(message, settings) {
    const url = new URL(settings.webhook ?? '');
    // `text` is the field that Slack's incoming webhooks show.
    const text = withoutMarkup([message.title, message.message, message.next].join('\n'));
    const dispatcher = await proxyDispatcher(process.env as Env, LOOPBACK);
    const timer = setTimeout(() => void dispatcher.destroy(), SEND_LIMIT_MS);
    try {
      const { statusCode, body } = await dispatcher
        .request({
          origin: url.origin,
          path: url.pathname + url.search,
          method: 'POST',
          headers: { 'content-type': 'application/json', 'idempotency-key': message.id, ...basicLogin(url) },
          body: JSON.stringify({ ...message, text }),
        })
        .catch((error) => {
          throw new Error(
            `it did not answer (${errorCode(error) === 'UND_ERR_DESTROYED' ? 'timed out' : errorCode(error)})`,
          );
        });
      body.on('error', () => {});
      if (statusCode >= 300) throw new Error(`it answered ${statusCode}`);
    } finally {
      clearTimeout(timer);
      await dispatcher.destroy();
    }
  },
};
