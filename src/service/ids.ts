import { createHash } from 'node:crypto';

/** A short name that the same text makes again. Records get their ids from `withOwnId`. */
export const idFor = (text: string, length = 8): string =>
  createHash('sha256').update(text).digest('hex').slice(0, length);
