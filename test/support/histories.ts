// Recorded histories: saved by `npm run record` from the scenarios' own workflows, and replayed by every later version.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Client, Connection } from '@temporalio/client';
import { temporal } from '@temporalio/proto';
import { SealedCodec } from '../../src/engine/temporal/codec';
import { dataConverterWith } from '../../src/engine/temporal/connection';

const { History } = temporal.api.history.v1;

/** Saves every history in a namespace, each with the key that opens it. */
export async function saveHistories(dir: string, address: string, namespace: string, key: string) {
  const connection = await Connection.connect({ address });
  const { workflow } = new Client({
    connection,
    namespace,
    dataConverter: dataConverterWith(new SealedCodec(Buffer.from(key, 'hex'))),
  });
  mkdirSync(dir, { recursive: true });
  for await (const { workflowId, runId, type } of workflow.list()) {
    const history = Buffer.from(History.encode(await workflow.getHandle(workflowId, runId).fetchHistory()).finish());
    const saved = { workflowId, key, history: history.toString('base64') };
    writeFileSync(join(dir, `${type}-${randomUUID().slice(0, 8)}.json.gz`), gzipSync(JSON.stringify(saved)));
  }
  await connection.close();
}

export function readHistories(dir: string) {
  return readdirSync(dir).map((file) => {
    const { workflowId, key, history } = JSON.parse(gunzipSync(readFileSync(join(dir, file))).toString());
    return { file, workflowId, key: Buffer.from(key, 'hex'), history: History.decode(Buffer.from(history, 'base64')) };
  });
}
