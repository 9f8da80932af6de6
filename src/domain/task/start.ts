// The initial record and state of a task.

import { iso } from '../time';
import { STATE_VERSION } from '../upgrades';
import { freshBudgets } from './budgets';
import type { TaskState } from './state';
import { emptyTotals, type Task } from './task';

const INITIAL_FIELDS = {
  status: 'queued',
  waiting: null,
  action: null,
  running: null,
  round: 1,
  head: null,
  pr: null,
  plan: null,
  summary: '',
  last_stop: null,
  finished_at: null,
} satisfies Partial<Task>;

type Derived = keyof typeof INITIAL_FIELDS | 'reviews' | 'spans' | 'usage' | 'events' | 'created_at';

export const newTask = (given: Omit<Task, Derived>, by: string): Task => ({
  ...given,
  ...INITIAL_FIELDS,
  reviews: [],
  spans: [],
  usage: { ...emptyTotals(), profiles: {} },
  events: [{ type: 'added', at: iso(), by }],
  created_at: iso(),
});

type Given = 'task' | 'stage' | 'profiles' | 'limits' | 'frozen' | 'delivery' | 'blockers';

export const firstState = (given: Pick<TaskState, Given>): TaskState => ({
  ...given,
  ...freshBudgets(given.limits),
  version: STATE_VERSION,
  started: false,
  developed: false,

  conversations: {},
  messages: [],
  yields: [],
  yieldResults: [],
  summaries: [],
  forReviewer: [],
  awaitsPlan: given.stage === 'plan',
  answerOnly: false,
  acceptedPaths: [],
  verdicts: [],
  convergeFrom: 1,
  runs: 0,
});
