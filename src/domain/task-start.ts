// What every task begins with.
import { emptyTally, type Task } from './task';
import { freshBudgets } from './task-budgets';
import type { TaskState } from './task-state';
import { STATE_VERSION } from './task-upgrade';
import { iso } from './time';

const UNBEGUN = {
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

type Derived = keyof typeof UNBEGUN | 'branch' | 'reviews' | 'spans' | 'usage' | 'events' | 'created_at';

export const newTask = (given: Omit<Task, Derived>, by: string): Task => ({
  ...given,
  ...UNBEGUN,
  branch: `layby/${given.id}`,
  reviews: [],
  spans: [],
  usage: { ...emptyTally(), profiles: {} },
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
  force: false,
  conversations: {},
  messages: [],
  yields: [],
  results: [],
  notes: [],
  verdicts: [],
  convergeFrom: 1,
  runs: 0,
});
