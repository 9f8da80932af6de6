import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { SealedCodec } from '../../src/engine/temporal/codec';
import { payloadKey } from '../../src/home/identity';
import type { World } from './world';

/** The text of every payload in every workflow's history, decrypted, for showing what is not in there. */
export async function openHistories(world: World) {
  const { address, namespace } = (await world.ok(['start'])).temporal;
  const codec = new SealedCodec(payloadKey(join(world.home, 'payload.key')));
  const textsIn = (node): string[] => {
    if (typeof node !== 'object' || node === null || ArrayBuffer.isView(node)) return [];
    if (node.metadata?.encoding) return [Buffer.from(codec.open(node)?.data ?? '').toString()];
    return Object.values(node).flatMap(textsIn);
  };
  const connection = await Connection.connect({ address });
  try {
    const texts: string[] = [];
    const client = new Client({ connection, namespace, dataConverter: { payloadCodecs: [codec] } });
    for await (const { history } of client.workflow.list().intoHistories()) {
      texts.push(...textsIn(history));
    }
    return texts.join('\n');
  } finally {
    await connection.close();
  }
}
