import { HOUR } from '../../src/domain/time';
import { MAX_TICK_MS, withStopwatch } from '../../src/system/stopwatch';

test('time that the machine sleeps is not counted, even by a clock that runs through it', async () => {
  const now = jest.spyOn(performance, 'now').mockReturnValue(0);
  const readings = await withStopwatch(async (elapsedMs) =>
    [100, 8 * HOUR, 8 * HOUR + 50].map((time) => {
      now.mockReturnValue(time);
      return elapsedMs();
    }),
  );
  now.mockRestore();
  expect(readings).toEqual([100, 100 + MAX_TICK_MS, 150 + MAX_TICK_MS]);
});
