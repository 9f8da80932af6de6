// Notifications for a person. Each is derived from a record's current state, so none is lost in a restart.
import { noticeOfOrder } from './orders/order';
import type { Kind, Records } from './records';
import { describeAction } from './task/describe';
import { isFinished } from './task/task';
import { localTime } from './time';

export interface Notice {
  type:
    | 'needs_human'
    | 'task_done'
    | 'task_closed'
    | 'account_capped'
    | 'teardown_failed'
    | 'question'
    | 'unwell'
    | 'test';
  title: string;
  message: string;
  /** The command to type next. */
  next: string;
  /** When it happened. A notice with the same type and time is a duplicate. */
  at: string;
  /** The host that sends it. */
  host?: string;
}

export const NOTICES: { [K in Kind]?: (record: Records[K]) => Notice | undefined } = {
  task(task) {
    const { id, host, title, action, status, branch, pr, landed, base, finished_at } = task;
    const next = `layby task show ${id}`;
    // The question has a notice of its own, and whoever is attached needs none.
    if (action?.request_id || task.attached) return undefined;
    if (action) {
      const head = `Task ${id} needs you: ${describeAction(action)}`;
      return {
        type: 'needs_human',
        title: head,
        message: `${title}\n${action.reason}`,
        next,
        at: action.opened_at,
        host,
      };
    }
    if (!isFinished(task) || !finished_at) return undefined;
    const type = status === 'done' ? 'task_done' : 'task_closed';
    return {
      type,
      title: `Task ${id} ${landed ? 'has landed' : `is ${status}`}`,
      message: `${title}\n${landed ? base : (pr?.url ?? branch)}`,
      next,
      at: finished_at,
      host,
    };
  },

  question({ id, host, task, owner, text, state, asked_at }) {
    if (state !== 'open') return undefined;
    const title = `${task ? `Task ${task}` : `An agent in ${owner}`} has a question`;
    return { type: 'question', title, message: text, next: `layby answer ${id} TEXT`, at: asked_at, host };
  },

  schedule: noticeOfOrder,
  intake: noticeOfOrder,

  account({ name, cap }) {
    if (!cap) return undefined;
    const title = `${name} is capped until ${localTime(cap.until)}`;
    const message = `${cap.reason}\nIts tasks go on by themselves after that.`;
    return { type: 'account_capped', title, message, next: 'layby account list', at: cap.since, host: cap.host };
  },

  lease({ id, host, stack, state, leftovers, created_at }) {
    if (state !== 'reap_failed') return undefined;
    const title = `The stack ${stack} could not be torn down`;
    const next = `layby stack done ${id} --reap`;
    return { type: 'teardown_failed', title, message: leftovers.join('\n'), next, at: created_at, host };
  },
};
