// A failure here means that workflows in flight would be stuck after an upgrade: guard the change with `patched()`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { SealedCodec } from '../../../src/engine/temporal/codec';
import { dataConverterWith } from '../../../src/engine/temporal/connection';
import { readHistories } from '../../support/histories';
import { ROOT } from '../../support/world';

const recorded = readHistories(join(ROOT, 'test/fixtures/histories'));

test('every workflow has a recorded history', () => {
  const kinds = [...readFileSync(join(ROOT, 'src/workflows/index.ts'), 'utf8').matchAll(/export const (\w+)/g)].map(
    ([, kind]) => kind,
  );
  expect(new Set(recorded.map(({ workflowId }) => workflowId.split('/')[0]))).toEqual(new Set(kinds));
});

test('every recorded history replays', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const codecs = recorded.map(({ key }) => new SealedCodec(key));
  const anyKey = Object.assign(new SealedCodec(recorded[0].key), {
    open: (payload) => codecs.reduce((opened, codec) => opened ?? codec.open(payload), undefined),
  });
  const options = {
    workflowBundle: { codePath: join(ROOT, 'dist/workflow-bundle.js') },
    dataConverter: dataConverterWith(anyKey),
    sinks: { view: { changed: { fn: () => {} } } },
  };
  const outcomes = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(options, recorded))
    outcomes.push(error && `${workflowId}: ${error.message}`);
  expect(outcomes).toEqual(recorded.map(() => undefined));
}, 400_000);
