// Each workflow that can live for ever, under a flood, on a server that asks for a new run after every 60 events.
import { defaultPayloadConverter } from '@temporalio/common';
import { openGate } from '../../../src/domain/agent/account';
import { newHost } from '../../../src/domain/fleet/host';
import { RELAY_ID } from '../../../src/domain/fleet/relay';
import { Line } from '../../../src/domain/pool/line';
import { emptyTotals } from '../../../src/domain/task/task';
import { HOUR, iso } from '../../../src/domain/time';
import { emptyFeed } from '../../../src/domain/wait/feed';
import { openRelay, renewRelay } from '../../../src/engine/fleet/relay-run';
import { bareWorker, QUEUE } from '../../support/bare-worker';
import { until } from '../../support/world';

const SENDERS = 6;
const never = new AbortController().signal;
const range = (length) => Array.from({ length }, (_, index) => index);
const nothing = async () => {};

const POLLS = 40;
const limits = { wait_budget: 100 * HOUR, backoff_first: HOUR, backoff_longest: HOUR, retries: 0 };
const profiles = { dev: { account: 'dev', login: 'dev', digest: '' } };
const seen = { known: {}, runs: [] };
const activities = {
  async pollForNews(_source, known) {
    seen.known = known;
    const seq = Object.keys(known).length + 1;
    if (seq > POLLS) return undefined;
    return { watched: [...Object.keys(known), `pr-${seq}`], changed: { [`pr-${seq}`]: { seq, digest: '' } } };
  },
  prepareWorkspace: async () => ({ worktreeGeneration: 'first', base: 'base' }),
  joinPool: async () => ({ state: 'granted' }),
  leaveSlot: async (_task, runs) => runs,
  askGates: async () => ({ admitted: true, account: 'dev', generation: 0, isProbe: false }),
  refreezeRepoSettings: async () => undefined,
  freezeProfiles: async () => ({ profiles, limits }),
  startAgent: nothing,
  async watchAgent({ run }) {
    seen.runs.push(run);
    return { stop: 'outage', reason: 'away', until: null, summary: '' };
  },
};

let bare: Awaited<ReturnType<typeof bareWorker>>;
beforeAll(async () => {
  bare = await bareWorker(activities, { 'limit.historyCount.suggestContinueAsNew': 60 });
});
afterAll(() => bare.close());

/** Several senders at once, each sending its own messages in order. Gives the name of every message. */
async function flood(each, send) {
  const names = range(SENDERS).map((sender) => range(each).map((n) => `${sender}-${n}`));
  await Promise.all(
    names.map(async (own) => {
      for (const name of own) await send(name);
    }),
  );
  return names.flat();
}

let hosts = 0;
const update = (kind, name, payload, input) =>
  bare.workflowsOf(`host ${hosts++}`).update(kind, 'x', name, payload, { input: () => input, taskQueue: QUEUE });
const request = (kind, name, id, payload = {}) =>
  bare.workflows.request(kind, 'x', name, { ...payload, request: id, by: 'test' }, never);
const expectSeveralRuns = async (kind) => expect((await bare.runs(`${kind}/x`)).length).toBeGreaterThan(1);

/** Each is sent only once, unlike an operator's, so one that was lost would have no verdict. */
async function floodWithRequests(kind, name, payload = {}) {
  const sent = await flood(15, (id) =>
    bare.workflows.signal(`${kind}/x`, name, { ...payload, request: id, by: 'test' }),
  );
  await request(kind, name, 'last', payload);
  for (const id of sent) expect(await bare.workflows.query(`${kind}/x`, 'verdict', id)).toEqual({ request: id });
}

test('a pool keeps every ticket, in the order of arrival', async () => {
  const empty = { seq: 0, snapshot: Line.empty({ capacity: 1, ageingMs: HOUR }).snapshot() };
  const join = (id) => ({
    do: 'join',
    ticket: { id, kind: 'run', owner: id, host: 'h', units: 1, priority: 'normal' },
  });
  const sent = await flood(15, (id) => update('pool', 'apply', { commands: [join(id)] }, empty));
  const { snapshot } = await bare.workflows.query('pool/x', 'since', -1);
  const bySender = snapshot.tickets.map(({ id }) => id).sort((a, b) => a[0] - b[0]);
  expect(bySender).toEqual(sent);
  await expectSeveralRuns('pool');
});

test('the feed gives each posting one place', async () => {
  const places = new Map();
  await flood(15, async (id) => {
    const { seqs } = await update('feed', 'append', [{ id, at: iso(), by: 'test', type: 'news' }], emptyFeed());
    places.set(seqs[0], id);
  });
  const { entries } = await bare.workflows.query('feed/x', 'after', 0);
  expect(new Map(entries.map(({ seq, id }) => [seq, id]))).toEqual(places);
  expect(places.size).toBe(15 * SENDERS);
  await expectSeveralRuns('feed');
});

test('an account keeps its cap and every waiter', async () => {
  const tell = (command) => update('account', 'apply', command, openGate('x'));
  const reset = iso(Date.now() + HOUR);
  await tell({ do: 'close', generation: 0, until: reset, window: null, reason: 'cap', limits: { probe: HOUR } });
  const sent = await flood(15, (task) => tell({ do: 'admit', task, starting: false }));
  expect(await bare.record('account/x')).toMatchObject({ waiting: sent.length, cap: { until: reset } });
  await expectSeveralRuns('account');
});

test('a host hears every request among its beats', async () => {
  const silence = { silent_after: HOUR, sustained_after: HOUR, lock_expiry: HOUR };
  const facts = { name: 'x', home: { id: 'home' }, epoch: 1, limits: silence };
  await bare.workflows.start('host', 'x', { host: newHost(facts), verdicts: [] });
  const beats = flood(15, () => bare.workflows.signal('host/x', 'beat', { facts }));
  await Promise.all([beats, floodWithRequests('host', 'drain', { draining: true })]);
  expect(await bare.record('host/x')).toMatchObject({ state: 'live', draining: true });
  await expectSeveralRuns('host');
});

test("the relay's histories hold all the news", async () => {
  const link = { client: bare.client, namespace: 'default' };
  const renew = async () => renewRelay(link, await openRelay(link));
  await openRelay(link);
  // One sender renews it as it goes, which fails whenever another's signal comes in between.
  const sent = await flood(20, async (id) => {
    await bare.workflows.signal(RELAY_ID, 'news', id);
    if (id.startsWith('0-')) await renew().catch(nothing);
  });
  const runs = await bare.runs(RELAY_ID);
  const signals = runs.flat().flatMap((event) => event.workflowExecutionSignaledEventAttributes ?? []);
  const news = signals.map(({ input }) => defaultPayloadConverter.fromPayload(input.payloads[0]));
  expect(news.sort()).toEqual(sent.sort());
  expect(runs.length).toBeGreaterThan(1);
});

test('a poller keeps what it has read', async () => {
  await bare.workflows.start('poller', 'x', { host: 'h', source: { service: 'linear', workspace: 'w' }, parts: {} });
  await bare.client.workflow.getHandle('poller/x').result();
  expect(Object.keys(seen.known)).toEqual(range(POLLS).map((n) => `pr-${n + 1}`));
  await expectSeveralRuns('poller');
});

test('a lease hears every request', async () => {
  const lease = {
    id: 'x',
    state: 'active',
    since: iso(),
    ready_at: iso(),
    digest: '',
    host: 'h',
    users: [{ kind: 'task' }],
  };
  const state = { lease, limits: { idleTtl: HOUR }, touchedAt: Date.now(), granted: true, verdicts: [] };
  await bare.workflows.start('lease', 'x', state);
  await floodWithRequests('lease', 'touch');
  expect(await bare.record('lease/x')).toMatchObject({ state: 'active', users: lease.users });
  await expectSeveralRuns('lease');
});

test('a wait keeps its matches, its timers and its end while waiters come and go', async () => {
  const alarms = [Date.now() + 200, Date.now() + HOUR];
  const record = {
    conditions: [],
    matched: [],
    requests: [],
    ending: null,
    holds: 'nothing',
    alarms,
    lastAlarmAt: 0,
    host: 'h',
  };
  await bare.workflows.start('wait', 'x', record);
  const matched = [{ index: 0, at: iso(), facts: {} }];
  await bare.workflows.signal('wait/x', 'judged', { matched, ending: null });
  await flood(30, (id) => bare.workflows.signal('wait/x', 'attached', id));
  await bare.workflows.signal('wait/x', 'attached', 'last');
  await until(async () => {
    const { requests, lastAlarmAt } = await bare.record('wait/x');
    return requests.includes('last') && lastAlarmAt > 0;
  });
  expect(await bare.record('wait/x')).toMatchObject({ matched, lastAlarmAt: alarms[0], ending: null });
  await bare.workflows.signal('wait/x', 'collected', { matched, ending: { state: 'matched' } });
  await bare.client.workflow.getHandle('wait/x').result();
  await expectSeveralRuns('wait');
});

test('a question needs no second run: of many answers it takes one, and ends', async () => {
  await bare.workflows.start('question', 'x', { id: 'x', text: 'Which?', state: 'open', host: 'h' });
  const taken = [];
  await flood(3, (text) => request('question', 'answer', text, { text }).then(() => taken.push(text), nothing));
  await bare.client.workflow.getHandle('question/x').result();
  expect(taken).toEqual([(await bare.record('question/x')).answer.text]);
});

test('a task keeps the note of every resume that it accepted, and never reuses the name of a run', async () => {
  const task = {
    ...{ id: 'x', title: 'Work', host: 'h', status: 'queued', developer: 'dev', reviewer: 'dev', round: 1, after: [] },
    ...{ waiting: null, action: null, running: null, created_at: iso(), events: [], spans: [], reviews: [] },
    usage: { ...emptyTotals(), profiles: {} },
  };
  await bare.workflows.start('task', 'x', {
    ...{ task, profiles, limits, stage: 'develop', frozen: {}, conversations: {}, waitBudget: limits.wait_budget },
    ...{ messages: [], yields: [], results: [], notes: [], verdicts: [], runs: 0, retries: 0, strikes: 0 },
  });
  const sent = await flood(3, (note) =>
    until(() =>
      request('task', 'resume', `${note} ${Math.random()}`, { note }).then(
        () => true,
        (error) => (error.kind === 'not_allowed' ? false : Promise.reject(error)),
      ),
    ),
  );
  await until(async () => (await bare.record('task/x')).waiting?.reason === 'outage');
  expect((await bare.workflows.query('task/x', 'state')).task.notes.map(({ text }) => text).sort()).toEqual(
    sent.sort(),
  );
  expect(new Set(seen.runs).size).toBe(seen.runs.length);
  await expectSeveralRuns('task');
});
