import { z } from 'zod';
import { word } from '../../../config/fields';
import { LaybyError } from '../../../domain/errors';
import { workflowIdOf } from '../../../domain/records';
import { describeStatus } from '../../../domain/task/describe';
import { isFinished, TASK_STATUSES } from '../../../domain/task/task';
import { nodeId } from '../../../domain/wait/node-ids';
import { defineCondition } from './condition';
import { anId } from './keys';

export const task = defineCondition({
  usage: 'task:id=ID[,status=S]',
  meaning: 'it has that status (default: done, closed or needs_human)',
  keys: z.strictObject({ id: anId, status: word(TASK_STATUSES).optional() }),
  resolve({ id: prefix, status }, { engine, caller }) {
    const { id, after, status: now, head } = engine.view.find('task', prefix).value;
    const own = caller.env.LAYBY_TASK;
    // A task that comes after a reopened one may have begun long ago.
    const awaited = now === 'queued' && !head ? after : [];
    if (!own || ![id, ...awaited].includes(own)) return { id, status };
    const why = id === own ? 'is this very task' : 'comes after this one';
    throw new LaybyError('not_allowed', `The task ${id} ${why}, so it stands still for as long as this one waits.`, {
      code: 'STATE_UNREACHABLE',
    });
  },
  topics: ({ id }) => [workflowIdOf('task', id)],
  evaluate({ id, status: wanted }, { engine }) {
    const found = engine.view.find('task', id).value;
    const { status, branch, head, pr, action } = found;
    if (wanted ? status === wanted : isFinished(found) || status === 'needs_human')
      return { facts: { task_id: id, status, branch, head, pr, action: action?.type, cause: action?.cause } };
    if (!isFinished(found)) return undefined;
    throw new LaybyError(
      'not_allowed',
      `The task ${id} is ${status}, so it will not be ${describeStatus(wanted ?? 'done')}.`,
      {
        code: 'STATE_UNREACHABLE',
        recovery: `layby task show ${id}`,
      },
    );
  },
  awaits: ({ id }) => ({ node: nodeId.task(id) }),
  pendingFacts: ({ id }, { engine }) => ({ status: engine.view.get('task', id)?.status }),
});
