import { once } from 'node:events';
import { request as http, type IncomingMessage } from 'node:http';
import { request as https } from 'node:https';
import { withoutMarkup } from '../../domain/text';
import { errorCode } from '../../system/files';
import { type Channel, SEND_LIMIT_MS } from './channel';

/** The URL is often the only secret that guards a webhook, so no error may quote it. */
export const webhook: Channel = {
  isOn: (settings) => settings.webhook !== undefined,
  async send(message, settings) {
    const url = new URL(settings.webhook ?? '');
    const request = (url.protocol === 'https:' ? https : http)(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'idempotency-key': message.id },
      signal: AbortSignal.timeout(SEND_LIMIT_MS),
    });
    // `text` is the field that Slack's incoming webhooks show.
    const text = withoutMarkup([message.title, message.message, message.next].join('\n'));
    request.on('error', () => {}).end(JSON.stringify({ ...message, text }));
    const [{ statusCode = 0 }] = (await once(request, 'response').catch((error) => {
      throw new Error(`it did not answer (${errorCode(error)})`);
    })) as [IncomingMessage];
    request.destroy();
    if (statusCode >= 300) throw new Error(`it answered ${statusCode}`);
  },
};
