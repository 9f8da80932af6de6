import {
  STATE_VERSION,
  upgradeAdmission,
  upgradePoolCommand,
  upgradeTaskState,
  upgradeWait,
  upgradeWorkspace,
} from '../../src/domain/upgrades';

const released = {
  task: { head: 'b' },
  limits: { retries: 2, wait_budget: 1000 },
  retries: 1,
  waitBudget: 400,
  force: false,
};

test('a state of the first release gets the newer budgets, and keeps what it had used of its own', () => {
  expect(upgradeTaskState(released)).toMatchObject({
    version: STATE_VERSION,
    limits: { retries: 2, wait_budget: 1000, runs: 100, yields: 20 },
    retries: 1,
    waitBudget: 400,
    countedRuns: 0,
    yieldsInRow: 0,
    branchMoves: 0,
  });
});

test('a state that is up to date stays as it is', () => {
  const state = { ...upgradeTaskState(released), countedRuns: 7 };
  expect(upgradeTaskState(state)).toEqual(state);
});

test('its fields get their present names, and a resume that it had not used stays', () => {
  const old = {
    setUpIn: 'g',
    told: 'started',
    strikes: 2,
    pause: { until: 9 },
    unedited: {},
    results: ['r'],
    force: true,
  };
  const state = upgradeTaskState({ ...released, ...old });
  expect(state).toMatchObject({
    setupGeneration: 'g',
    reportedProgress: 'started',
    backoffsInRow: 2,
    backoff: { until: 9 },
    textBeforeEdit: {},
    yieldResults: ['r'],
    pendingResume: { at: expect.any(Number) },
  });
  expect(Object.keys(state).filter((key) => key in old)).toEqual([]);
});

test.each([
  [{}, { state: 'none' }],
  [{ outdated: true }, { state: 'merged' }],
  [
    { number: 7, published: 'b', hadChecks: true },
    { number: 7, publishedHead: 'b', checks: { state: 'reported' } },
  ],
  [{ number: 7, unchecked: 'b', hadChecks: true }, { checks: { state: 'absent', head: 'b', reportedBefore: true } }],
  [{ number: 7, consent: 'b', queued: 'a' }, { merge: { state: 'consented', head: 'b' } }],
  [{ number: 7, consent: 'a', queued: 'b' }, { merge: { state: 'queued', head: 'b', consented: false } }],
  [
    { number: 7, lagging: 'c', pendingSince: 5 },
    { publishedHead: null, laggingHead: 'c', pendingSince: 5 },
  ],
])("a delivery's flags %j become the state of its pull request", (flags, pull) => {
  const { delivery } = upgradeTaskState({
    ...released,
    delivery: { ...flags, pushed: 'a', retargeted: 'a', ciRepairs: 1 },
  });
  expect(delivery).toMatchObject({ pull, pushed: 'a', retargetedHead: 'a', ciRepairs: 1 });
});

test('what histories and the home hold under earlier names is read under the present ones', () => {
  expect(upgradeWait({ id: 'w', rung: 5 })).toEqual({ id: 'w', lastAlarmAt: 5 });
  expect(upgradeWorkspace({ making: 'g' })).toEqual({ worktreeGeneration: 'g' });
  expect(upgradeAdmission({ admitted: true, doubted: true })).toEqual({ admitted: true, isProbe: true });
  expect(upgradePoolCommand({ do: 'hold', untold: true })).toEqual({ do: 'hold', evenIfGranted: true });
});
