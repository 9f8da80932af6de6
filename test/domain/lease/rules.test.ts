import fc from 'fast-check';
import { DEFAULT_LIMITS, isEnding, type Lease, type LeaseState, type LeaseUser } from '../../../src/domain/lease/lease';
import * as rules from '../../../src/domain/lease/rules';
import { Line } from '../../../src/domain/pool/line';
import { advance } from '../../../src/domain/pool/queue';
import { iso } from '../../../src/domain/time';

const SEEDED = { seed: 3, numRuns: 500 };

test('idle stacks give way, longest idle first, until the waiters fit and no further', () => {
  const holder = fc.record({
    units: fc.integer({ min: 1, max: 3 }),
    state: fc.constantFrom('active', 'idle', 'idle', 'reaping', 'reap_failed'),
    at: fc.nat(1000),
  });
  const waiter = fc.record({ units: fc.integer({ min: 1, max: 4 }), held: fc.boolean() });
  const sum = (list) => list.reduce((total, { units }) => total + units, 0);
  fc.assert(
    fc.property(
      fc.array(holder, { minLength: 1, maxLength: 6 }),
      fc.array(waiter, { maxLength: 3 }),
      (holders, waiters) => {
        const capacity = sum(holders);
        const line = Line.empty({ capacity, ageingMs: 1 });
        const join = (id, units) =>
          advance(
            line,
            [{ do: 'join', ticket: { id, units, kind: 'lease', owner: id, host: 'h', priority: 'normal' } }],
            0,
          );
        const leases = holders.map(({ at, ...rest }, n) => ({ id: `holder${n}`, since: iso(at), ...rest }) as Lease);
        for (const { id, units } of leases) join(id, units);
        for (const [n, { units, held }] of waiters.entries()) {
          join(`waiter${n}`, units);
          if (held) advance(line, [{ do: 'hold', id: `waiter${n}`, forMs: 1000 }], 0);
        }

        const going = rules.leasesToPreempt(line, (ticket) => leases.find(({ id }) => id === ticket));
        const staying = leases.filter((lease) => lease.state === 'idle' && !going.includes(lease));
        const wanted = sum(waiters.filter(({ held, units }) => !held && units <= capacity));
        const lacking = wanted - sum(leases.filter(({ state }) => state === 'reaping'));
        expect(
          going.every(({ state, since }) => state === 'idle' && staying.every((other) => other.since >= since)),
        ).toBe(true);
        if (staying.length > 0) expect(sum(going)).toBeGreaterThanOrEqual(lacking);
        if (going.length > 0) expect(sum(going.slice(0, -1))).toBeLessThan(lacking);
      },
    ),
    SEEDED,
  );
});

test('only a cancel takes a stack from a task or a command, and an ended lease never comes back', () => {
  const user = fc.constantFrom<LeaseUser>(
    { kind: 'up' },
    { kind: 'task' },
    { kind: 'run', pool: 'p', ticket: 'a' },
    { kind: 'run', pool: 'p', ticket: 'b' },
  );
  const step = fc.record({
    verb: fc.constantFrom('use', 'use', 'release', 'done', 'wait', 'ready'),
    user,
    flag: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
      const lease = { state: 'active', digest: 'same', users: [{ kind: 'task' }], ended: null } as Lease;
      const state = { lease, limits: { ...DEFAULT_LIMITS }, touchedAt: 0 } as LeaseState;
      let now = 0;
      for (const { verb, user, flag } of steps) {
        const ended = lease.ended;
        if (verb === 'use') rules.use(state, { user, digest: flag ? 'same' : 'other', limits: {} }, now);
        if (verb === 'release') rules.release(state, { user, reap: flag }, now);
        if (verb === 'done') rules.done(state, 'someone', now);
        if (verb === 'ready' && lease.state === 'provisioning') rules.enterActiveOrIdle(state, now);
        if (verb === 'wait') now += DEFAULT_LIMITS.idleTtl;
        rules.expire(state, now);

        if (ended) expect([isEnding(lease), lease.ended]).toEqual([true, ended]);
        if (isEnding(lease)) expect(lease.users.filter(({ kind }) => kind !== 'up')).toEqual([]);
        if (lease.state === 'idle') expect(lease.users).toEqual([]);
        if (lease.state === 'active') expect(lease.users).not.toEqual([]);
      }
    }),
    SEEDED,
  );
});
