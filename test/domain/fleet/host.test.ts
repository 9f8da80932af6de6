import {
  advanceLiveness,
  cutoffAfter,
  type HostInfo,
  type HostLiveness,
  newHost,
  recordHeartbeat,
} from '../../../src/domain/fleet/host';
import { canServe, withHostAddress } from '../../../src/domain/lease/placement';
import { Line } from '../../../src/domain/pool/line';
import { advance } from '../../../src/domain/pool/queue';

const facts: HostInfo = {
  ...{ name: 'a', home: { id: 'home', path: '/a' }, epoch: 2, version: '1', address: null, machine: 'one', pools: {} },
  limits: { ageing: 0, silent_after: 60, sustained_after: 900, lock_expiry: 7200 },
};
const beacon = (): HostLiveness => ({ host: newHost(facts), heardAt: 0, silentAt: 0 });

test('a silence is noticed, then sustained, then costs the locks, and one beat undoes it all', () => {
  const state = beacon();
  expect([advanceLiveness(state, 59), state.host.state]).toEqual([60, 'live']);
  expect([advanceLiveness(state, 60), state.host.state, state.host.sustained]).toEqual([960, 'silent', false]);
  expect([advanceLiveness(state, 960), state.host.sustained, state.host.locks_expired]).toEqual([7260, true, false]);
  expect([advanceLiveness(state, 7260), state.host.locks_expired]).toEqual([undefined, true]);
  recordHeartbeat(state, { facts }, 8000);
  expect(state.host).toEqual(newHost(facts));
});

test.each([false, true])('a host ends its commands before its locks run out (farewell: %s)', (last) => {
  const state = beacon();
  recordHeartbeat(state, { facts, last }, 1000);
  const { endAt, killAt } = cutoffAfter({ facts, last }, 1000);
  expect([1000 + 7200 / 2 < endAt, endAt < killAt]).toEqual([true, true]);
  advanceLiveness(state, 1060);
  expect(Date.parse(state.host.locks_expire_at)).toBeGreaterThan(killAt);
});

test('an outage of the whole cluster takes no locks', () => {
  const state = beacon();
  advanceLiveness(state, 1_000_000);
  expect(state.host).toMatchObject({ state: 'silent', stale_since: new Date(0).toISOString(), locks_expired: false });
});

test.each([{ epoch: 1 }, { home: { id: 'another', path: '/a' } }])('a beat with %j is not heard', (other) => {
  const state = beacon();
  recordHeartbeat(state, { facts: { ...facts, ...other } }, 50);
  expect(state).toEqual(beacon());
});

test("a silent host's places are all passed over, and a draining one's only for stacks and agents", () => {
  const line = Line.empty({ capacity: 9, ageingMs: 0, silent: ['silent'], draining: ['draining'] });
  const tickets = ['silent', 'draining', 'live'].flatMap((host) =>
    (['run', 'lease', 'agent'] as const).map((kind) => ({ id: `${host} ${kind}`, host, kind })),
  );
  const join = (ticket) => ({ do: 'join' as const, ticket: { ...ticket, owner: 'o', units: 1, priority: 'normal' } });
  advance(line, tickets.map(join), 0);
  expect([...line.holders.keys()]).toEqual(['draining run', 'live run', 'live lease', 'live agent']);
});

test('another machine serves stacks only once it gives an address', () => {
  const caller = newHost(facts);
  const other = { ...caller, name: 'b' };
  expect(canServe(other, caller)).toBe(true);
  expect(canServe({ ...other, machine: 'two' }, caller)).toBe(false);
  expect(canServe({ ...other, machine: 'two', address: '192.0.2.7' }, caller)).toBe(true);
});

test('a connection names the host in place of loopback, and nothing that only looks like it', () => {
  const kept = { OTHER: 'http://127.0.0.10/', NAME: 'app.localhost', KEY: 'localhost_key' };
  expect(withHostAddress({ URL: 'postgres://me@localhost:5/db', V6: 'http://[::1]:8/', ...kept }, '192.0.2.7')).toEqual(
    {
      ...{ URL: 'postgres://me@192.0.2.7:5/db', V6: 'http://192.0.2.7:8/', LAYBY_STACK_HOST: '192.0.2.7' },
      ...kept,
    },
  );
});
