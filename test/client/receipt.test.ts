import { failureReceipt, fitReceipt } from '../../src/client/receipt';
import { toJson } from '../../src/domain/text';

const holders = Array.from({ length: 300 }, (_, n) => ({ owner: `/work/é/${n}`.repeat(10) }));
const incident = { outages: [{ source: 'daemon', from: '2027-01-02T10:00:00.000Z' }] };
const whole = failureReceipt('stack up', {
  kind: 'deadline',
  code: 'PARK_DEADLINE',
  message: 'The deadline passed. '.repeat(60),
  recovery: 'layby stack up db',
  fields: { lease_id: 'abc', next_cursor: 'c-17', incident, unit_ledger: { holders } },
});

test.each([512, 2000, 10_240])('a receipt cut to %d bytes keeps what matters', (most) => {
  const receipt = fitReceipt(whole, most);
  expect(Buffer.byteLength(`${toJson(receipt)}\n`)).toBeLessThanOrEqual(most);
  expect(receipt).toMatchObject({
    outcome: 'timeout',
    code: 'PARK_DEADLINE',
    recovery: 'layby stack up db',
    next_cursor: 'c-17',
    incident,
    truncated: true,
  });
  expect(receipt.error).toMatch(/^The deadline passed/);
});

test('a receipt that fits is left alone', () => {
  expect(fitReceipt(whole, 65_536)).toBe(whole);
});

test('a list of tasks that is cut keeps the newest', () => {
  const tasks = Array.from({ length: 100 }, (_, id) => ({ id, title: 'A task' }));
  const cut = fitReceipt({ schema_version: 1, command: 'task list', outcome: 'ok', tasks }, 512);
  expect(cut).toMatchObject({ truncated: true, tasks: expect.arrayContaining([tasks.at(-1)]) });
});
