import { createHash } from 'node:crypto';

export const sha256 = (content: string | Buffer): string => createHash('sha256').update(content).digest('hex');

/** A short, deterministic hash. Records get their ids from `withUniqueId`. */
export const shortHash = (text: string, length = 8): string => sha256(text).slice(0, length);
