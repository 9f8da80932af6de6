import { STATE_VERSION, upgradeTaskState } from '../../src/domain/task-upgrade';

const released = { limits: { retries: 2, wait_budget: 1000 }, retries: 1, waitBudget: 400, force: false };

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
