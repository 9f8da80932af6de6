import { randomBytes, timingSafeEqual } from 'node:crypto';
import { MINUTE } from '../domain/time';

const CODE_TTL_MS = 2 * MINUTE;

export const newSecret = (): string => randomBytes(24).toString('base64url');

/** A site's token, and the one-time codes that can be exchanged for it. */
export class Keys {
  private readonly codes = new Map<string, number>();

  constructor(readonly token: string) {}

  accepts(offered: string | undefined): boolean {
    const [theirs, ours] = [Buffer.from(offered ?? ''), Buffer.from(this.token)];
    return theirs.length === ours.length && timingSafeEqual(theirs, ours);
  }

  /** A code replaces the token on a browser's command line, which every local user can read. */
  newCode(): string {
    for (const [code, expires] of this.codes) if (expires < Date.now()) this.codes.delete(code);
    const code = newSecret();
    this.codes.set(code, Date.now() + CODE_TTL_MS);
    return code;
  }

  redeem(code: string): boolean {
    const valid = (this.codes.get(code) ?? 0) > Date.now();
    this.codes.delete(code);
    return valid;
  }
}
