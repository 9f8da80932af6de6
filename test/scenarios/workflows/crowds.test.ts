// Crowds against Temporal's limits: updates in flight, signals on their way, and the size of a payload.
import { randomBytes, randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { defaultPayloadConverter } from '@temporalio/common';
import { openGate } from '../../../src/domain/agent/account';
import { Line } from '../../../src/domain/pool/line';
import { advance, QUEUE_FULL } from '../../../src/domain/pool/queue';
import { HOUR, iso } from '../../../src/domain/time';
import { SealedCodec } from '../../../src/engine/temporal/codec';
import { bareWorker, QUEUE } from '../../support/bare-worker';
import { until } from '../../support/world';

const names = (length) => Array.from({ length }, (_, index) => `t${index}`);
const settings = { capacity: 1, ageingMs: HOUR };
const join = (id, more = {}) => ({
  do: 'join',
  ticket: { id, kind: 'run', owner: id, host: 'h', units: 1, priority: 'normal', ...more },
});

let bare: Awaited<ReturnType<typeof bareWorker>>;
beforeAll(async () => {
  bare = await bareWorker(
    {},
    {
      'history.maxInFlightUpdates': 1,
      'limit.numPendingSignals.error': 20,
      'limit.historyCount.suggestContinueAsNew': 100,
    },
  );
});
afterAll(() => bare.close());

const update = (kind, id, payload, input) =>
  bare.workflows.update(kind, id, 'apply', payload, { input: () => input, taskQueue: QUEUE });
const tellPool = (id, commands) =>
  update('pool', id, { commands }, { seq: 0, snapshot: Line.empty(settings).snapshot() });

test('updates that are sent at once arrive in order, as none is refused', async () => {
  await Promise.all(names(30).map((id) => tellPool('turns', [join(id)])));
  const { snapshot } = await bare.workflows.query('pool/turns', 'since', -1);
  expect(snapshot.tickets.map(({ id }) => id)).toEqual(names(30));
});

test('a crowd is woken a few at a time, and one that shows no change holds up the rest only for a while', async () => {
  await tellPool('woken', [join('first')]);
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  await Promise.all(names(20).map((name) => bare.workflows.signalPaced('pool/woken', 'news', name, signal)));
  // A signal that comes during a workflow task enters the history after it.
  const seconds = await until(async () => {
    const [events] = await bare.runs('pool/woken');
    const signals = events.filter((event) => event.workflowExecutionSignaledEventAttributes);
    return signals.length === 20 && signals.map(({ eventTime }) => Number(eventTime.seconds));
  });
  expect(seconds.at(-1)).toBeGreaterThan(seconds[0]);
});

test('a copy that has missed many changes is given the whole pool', async () => {
  const first = await tellPool('behind', [join('first')]);
  const second = await tellPool('behind', [join('second')]);
  expect(await bare.workflows.query('pool/behind', 'since', first.seq)).toEqual([second]);
  await tellPool(
    'behind',
    names(500).map((id) => join(id)),
  );
  expect((await bare.workflows.query('pool/behind', 'since', first.seq)).snapshot.tickets).toHaveLength(502);
});

test('a pool that grows wakes a crowd a few at a time, in order, and all before its next run', async () => {
  const followers = names(100).map((id) => join(id, { workflow: `task/${id}` }));
  await tellPool('many', [join('first'), ...followers]);
  await update('pool', 'many', { commands: [], settings: { ...settings, capacity: 101 } });
  await until(async () => (await bare.runs('pool/many')).length > 1);
  const nudged = (await bare.runs('pool/many'))
    .flat()
    .flatMap((event) => event.signalExternalWorkflowExecutionInitiatedEventAttributes?.workflowExecution ?? []);
  expect(nudged.map(({ workflowId }) => workflowId)).toEqual(names(100).map((id) => `task/${id}`));
});

test('each command of a batch is answered as the gate stood after it', async () => {
  const close = { do: 'close', generation: 0, until: iso(Date.now() + HOUR), reason: 'cap', limits: { probe: HOUR } };
  const admit = (task) => ({ do: 'admit', task, starting: true });
  expect(await update('account', 'batch', [admit('a'), close, admit('b')], openGate('batch'))).toMatchObject([
    { admitted: true, account: { state: 'open', generation: 0 } },
    { account: { state: 'capped' } },
    { admitted: false, account: { waiting: 1 } },
  ]);
});

test.each([
  ['short owners', () => randomBytes(24).toString('base64')],
  ['long owners', () => randomBytes(750).toString('base64')],
  ['owners outside ASCII', () => String.fromCharCode(...names(1000).map(() => randomInt(0x4e00, 0x9fff)))],
])('a full pool fits one payload: %s', async (_what, owner) => {
  const line = Line.empty(settings);
  const process = () => ({ pid: randomInt(4e6), start: `0b5e3c1a.${randomInt(1e7)}` });
  for (let [id, now] = ['', Date.now()]; line.whyGone(id) !== QUEUE_FULL; now += 1000) {
    const more = () => ({ owner: owner(), waiter: process(), process: process(), since: now + randomInt(1000) });
    const commands = names(200).map(() => join(randomBytes(10).toString('hex'), more()));
    advance(line, commands, now);
    id = commands.at(-1).ticket.id;
  }
  const [sealed] = await new SealedCodec(randomBytes(32)).encode([defaultPayloadConverter.toPayload(line.snapshot())]);
  expect(sealed.data.length).toBeLessThan(2 * 2 ** 20);
});

test('an update that a worker passed over, as after a freeze, is sent again', async () => {
  const { workflowService: service } = bare.client;
  const taskQueue = 'passing-over';
  const state = { seq: 0, snapshot: Line.empty(settings).snapshot() };
  await bare.client.workflow.start('pool', { workflowId: 'pool/passed', taskQueue, args: [state] });
  const passOver = async () => {
    const task = await service.pollWorkflowTaskQueue({ namespace: 'default', taskQueue: { name: taskQueue } });
    await service.respondWorkflowTaskCompleted({ namespace: 'default', taskToken: task.taskToken });
    return task.messages.length;
  };
  await passOver();
  const sent = tellPool('passed', []).catch((error) => error);
  expect(await passOver()).toBe(1);
  expect(await Promise.race([passOver(), sent])).toBe(1);
  // With the workflow gone, the next attempt starts it afresh where a worker serves it.
  await bare.client.workflow.getHandle('pool/passed').terminate();
  expect(await sent).toMatchObject({ from: 0 });
});
