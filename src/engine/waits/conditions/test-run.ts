import { z } from 'zod';
import { workflowIdOf } from '../../../domain/records';
import { nodeId } from '../../../domain/wait/node-ids';
import { defineCondition } from './condition';
import { anId } from './keys';

export const testRun = defineCondition({
  usage: 'test-run:id=ID',
  meaning: 'the recorded run has ended; the receipt has its exit code and the end of its log',
  keys: z.strictObject({ id: anId }),
  resolve: ({ id }, { engine }) => ({ id: engine.view.find('run', id, 'layby run list').id }),
  topics: ({ id }) => [workflowIdOf('run', id)],
  awaits: ({ id }) => ({ node: nodeId.run(id) }),
  evaluate({ id }, { engine }) {
    const { state, exit_code, reason, log, host } = engine.view.find('run', id, 'layby run list').value;
    if (state === 'running') return undefined;
    return { facts: { run_id: id, state, exit_code, reason, ...(host === engine.host ? { log } : { host }) } };
  },
});
