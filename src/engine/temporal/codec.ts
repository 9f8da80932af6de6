import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Payload, PayloadCodec } from '@temporalio/common';
import { temporal } from '@temporalio/proto';

const { Payload: Wire } = temporal.api.common.v1;
const ENCODING = Buffer.from('binary/encrypted');
const NULL_PAYLOAD: Payload = { metadata: { encoding: Buffer.from('binary/null') } };
const [IV_BYTES, TAG_BYTES] = [12, 16];
const [RAW, DEFLATED] = [0, 1];
const DEFLATE_ABOVE_BYTES = 2048;

/**
 * AES-256-GCM over every payload. Whoever can start a workflow can run commands as the user, so a payload that does
 * not authenticate decodes to nothing, and handlers ignore it. Throwing would wedge the workflow instead.
 */
export class SealedCodec implements PayloadCodec {
  constructor(private readonly key: Buffer) {}

  async encode(payloads: Payload[]): Promise<Payload[]> {
    return payloads.map((payload) => {
      const bytes = Wire.encode(payload).finish();
      const large = bytes.length > DEFLATE_ABOVE_BYTES;
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv('aes-256-gcm', this.key, iv);
      const body = [Buffer.of(large ? DEFLATED : RAW), large ? deflateRawSync(bytes, { level: 1 }) : bytes];
      const sealed = [...body.map((part) => cipher.update(part)), cipher.final()];
      return { metadata: { encoding: ENCODING }, data: Buffer.concat([iv, cipher.getAuthTag(), ...sealed]) };
    });
  }

  async decode(payloads: Payload[]): Promise<Payload[]> {
    return payloads.map((payload) => this.open(payload) ?? NULL_PAYLOAD);
  }

  /** Undefined if the payload was not sealed with this key. */
  open({ data }: Payload): Payload | undefined {
    if (!data) return undefined;
    try {
      const decipher = createDecipheriv('aes-256-gcm', this.key, data.subarray(0, IV_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(data.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      const body = Buffer.concat([decipher.update(data.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
      return Wire.decode(body[0] === DEFLATED ? inflateRawSync(body.subarray(1)) : body.subarray(1));
    } catch {
      return undefined;
    }
  }
}
