// A CLI that has a gateway's address but not its key sends its stored subscription login there instead.

import { LaybyError } from '../../domain/errors';
import { type LoginVariables, withheldNames } from './login';
import type { LoginRequest } from './runtime';

/** A setting that tells a CLI where its model API is. */
export interface Address {
  name: string;
  url: string;
  /** The CLI's settings file that holds it; absent for an environment variable. */
  file?: string;
}

const VENDOR_HOSTS = ['api.anthropic.com', 'api.openai.com', 'chatgpt.com'];

// Only the host is ever shown, since the rest of a URL may hold a password.
const hostOf = (url: string): string => (URL.canParse(url) ? new URL(url).host : 'an invalid URL');

/** Throws if one of these addresses is a gateway, and layby withholds what may be its key. */
export function refuseKeylessGateway(request: LoginRequest, login: LoginVariables, addresses: Address[]): void {
  const gateway = addresses.find(({ url }) => url && !VENDOR_HOSTS.includes(hostOf(url)));
  const withheld = withheldNames(request, login);
  if (!gateway || withheld.length === 0) return;
  const { name, url, file } = gateway;
  const toUseIt = withheld.every((key) => login.payPerUse?.test(key))
    ? 'set `pay_per_use: true` on the profile in config.yaml'
    : "put its address and key in the profile's `env` in config.yaml";
  const toAvoidIt = file ? `remove ${name} from ${file}` : `set \`${name}: ""\` in the profile's \`env\``;
  throw new LaybyError(
    'invalid',
    `${request.profile.runtime} cannot authenticate to the gateway in ${name} (${hostOf(url)}): layby withheld ` +
      `${withheld.join(' and ')}, so it cannot start. To use the gateway, ${toUseIt}. To use your own login ` +
      `without it, ${toAvoidIt}.`,
    { code: 'GATEWAY_KEY_WITHHELD' },
  );
}
