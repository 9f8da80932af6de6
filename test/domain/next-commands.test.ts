import { lockCommand, stackCommand, stackUpCommand, waitCommand } from '../../src/domain/next-commands';

test('a suggested lock command asks for the same units, priority, process and owner', () => {
  const asked = { units: 3, priority: 'high', pid: 42, owner: 'a b' };
  expect(lockCommand('acquire', 'e2e', asked)).toBe(
    "layby lock acquire e2e --units 3 --priority high --pid 42 --owner 'a b'",
  );
  expect(lockCommand('release', 'e2e', asked)).toBe("layby lock release e2e --owner 'a b'");
  expect(lockCommand('run', 'e2e', { units: 1, priority: 'normal', pid: 42 })).toBe('layby lock run e2e -- COMMAND');
});

test('a suggested stack command names the same slot, host and owner', () => {
  const lease = { stack: 'db', slot: 'default', owner: '/repo', worktree: '/repo' };
  expect(stackUpCommand(lease)).toBe('layby stack up db');
  expect(stackUpCommand({ ...lease, slot: 'b', placement: 'any', owner: 'ci' })).toBe(
    'layby stack up db --slot b --host any --owner ci',
  );
  expect(stackCommand('run', lease, { idle_ttl: 7_200_000, reap: true })).toBe(
    'layby stack run db --idle-ttl 2h --reap -- COMMAND',
  );
});

test('a suggested wait keeps its mode, its heartbeat and its owner', () => {
  const wait = { conditions: [{ text: 'capacity:pool=p,slots>=2' }], all: true, heartbeat: true, owner: 'ci' };
  expect(waitCommand(wait, '1-2', '/repo')).toBe(
    "layby wait 'capacity:pool=p,slots>=2' --all --heartbeat --owner ci --since 1-2",
  );
  expect(waitCommand({ ...wait, all: false, heartbeat: false }, '1-2', 'ci')).not.toMatch(/--(all|heartbeat|owner)/);
});
