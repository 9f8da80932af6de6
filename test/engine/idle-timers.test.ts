import { whileNeeded } from '../../src/engine/reactor';
import { View } from '../../src/engine/view/view';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test('repeated work rests once it is not needed, and starts again with a change in its topic', () => {
  const [view, stopper] = [new View(), new AbortController()];
  const work = jest.fn(() => true);
  whileNeeded({ view, stopping: stopper.signal }, 'pool', 100, work);
  const runsIn = (ms) => {
    work.mockClear();
    jest.advanceTimersByTime(ms);
    return work.mock.calls.length;
  };
  expect(runsIn(1000)).toBe(10);

  work.mockReturnValue(false);
  expect(runsIn(1000)).toBe(1);
  view.announce({ kind: 'task', id: 'other' });
  expect(runsIn(1000)).toBe(0);

  work.mockReturnValue(true);
  for (const id of ['a', 'b']) view.announce({ kind: 'pool', id });
  expect(runsIn(1000)).toBe(10);
  stopper.abort();
  expect(runsIn(1000)).toBe(0);
});

test('a sleeping call is left alone until its deadline, which also passes while the machine sleeps', async () => {
  const look = jest.fn(() => undefined);
  const deadline = Date.now() + 3_600_000;
  const ended = new View().until(['task'], look, { signal: new AbortController().signal, deadline });
  jest.advanceTimersByTime(60_000);
  expect(look).toHaveBeenCalledTimes(1);

  jest.setSystemTime(deadline);
  jest.advanceTimersByTime(15_000);
  expect(look).toHaveBeenCalledTimes(2);
  expect(await ended).toBeUndefined();
});
