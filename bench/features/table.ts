// Every feature. A write is a step in a story, which leaves nothing open behind it.
import type { Input, OperationName, Output } from '../../src/operations';
import type { Face } from './faces';
import { ask, atRest, type Home, leaveWait, taskText } from './home';

export interface Scene extends Home {
  face: Face;
  /** Times an operation through the face. One that the face does not offer is done all the same, untimed. */
  use<N extends OperationName>(operation: N, input: Input<N>, row?: string): Promise<Output<N>>;
  time(row: string, work: () => Promise<unknown>): Promise<unknown>;
}

type Feature = (scene: Scene) => Promise<unknown>;

/** A command that no operation stands for. */
const typed =
  (row: string, args: (home: Home) => string[] = () => row.split(' ')): Feature =>
  async (scene) => {
    const { type } = scene.face;
    if (type) await scene.time(row, () => type(args(scene)));
  };

const LISTS = [
  'status',
  'task list',
  'inbox',
  'report',
  'account list',
  'lock list',
  'stack list',
  'wait list',
  'run list',
] as const;

const endOfLog: Feature = ({ face, task: id, time }) =>
  time(
    'task logs, the end',
    () => face.type?.(['task', 'logs', id, '--json']) ?? face.call('task logs', { id, tail: true }),
  );

const wholeLog: Feature = ({ face, task: id, time }) =>
  time('task logs, all', async () => {
    if (face.type) return face.type(['task', 'logs', id]);
    for (let page: Partial<Output<'task logs'>> = { more: true }; page.more; )
      page = (await face.call('task logs', { id, cursor: page.next_cursor })) as Output<'task logs'>;
  });

const steerTask: Feature = async ({ world, contents, use }) => {
  const { task_id: id } = await use('task add', { ...taskText(contents), developer: 'mine' });
  await atRest(world, id);
  await use('task park', { id });
  await use('task edit', { id, body: contents.lines(20, 200) });
  await use('task swap', { id, developer: 'spare' });
  await use('task resume', { id, note: contents.sentence() });
  await atRest(world, id);
  await use('task cancel', { id });
  await use('task reopen', { id, note: contents.sentence() });
  await atRest(world, id);
  await ask(world, 'task park', { id });
  await use('task resolve', { id, choice: 'close' });
  await ask(world, 'task wait', { id });
  const { kept } = await use('prune', { ids: [id] });
  if (kept[0]) throw new Error(kept[0].reason);
  await use('account clear', { name: 'mine' });
};

const takeLock: Feature = async ({ world, use }) => {
  await use('lock acquire', { name: 'free' });
  await use('lock release', { name: 'free' });
  await ask(world, 'lock acquire', { name: 'lock-0', owner: 'last', wait: false });
  await use('lock cancel', { name: 'lock-0', owner: 'last' });
};

const leaseStack: Feature = async ({ use }) => {
  const { lease_id: id } = await use('stack up', { slot: 'brief' });
  await use('stack touch', { id });
  await use('stack done', { id });
  await use('stack cancel', { id });
};

const talk: Feature = async ({ world, contents, use }) => {
  const { cursor } = await use('emit', { type: 'built', data: { note: contents.sentence() } });
  await use('post', { channel: 'team', text: contents.lines(1, 5) });
  await use('wait', { conditions: ['event:type=built'], since: cursor }, 'wait, already true');
  await use('wait cancel', { id: await leaveWait(world, 'event:type=never') });
  const { request_id: id } = await use('ask', { question: contents.sentence() });
  await use('answer', { id, text: contents.sentence() });
};

/** Reads come first, while the home has its stated size. */
export const FEATURES: Feature[] = [
  ...LISTS.map<Feature>((operation) => (scene) => scene.use(operation, {})),
  ({ use, task }) => use('task show', { id: task }),
  endOfLog,
  wholeLog,
  ({ use, task }) => use('task diff', { id: task }),
  ({ use, lease }) => use('stack status', { id: lease }),
  ({ use, run }) => use('run show', { id: run }),
  ({ use }) => use('prune', { dry_run: true }, 'prune --dry-run'),
  typed('agent explain', ({ transcript }) => ['agent', 'explain', '--runtime', 'claude', transcript]),
  typed('doctor'),
  typed('help'),
  typed('help --tools'),
  takeLock,
  typed('lock run', () => ['lock', 'run', 'free', '--', 'true']),
  talk,
  ({ use }) => use('run', { command: ['true'] }),
  ({ use }) => use('test', {}),
  leaseStack,
  typed('stack run', () => ['stack', 'run', '--slot', 'slot-0', '--', 'true']),
  steerTask,
];
