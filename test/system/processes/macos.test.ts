import { psCalls, removeStandIn } from '../../support/as-on-macos';
import './detached.test';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { identify, isAlive } from '../../../src/system/processes/identity';
import { megabytesOf } from '../../../src/system/processes/memory';

afterAll(removeStandIn);

test('asking after a process many times a second runs `ps` seldom, and still sees its end at once', async () => {
  const child = spawn('sleep', ['300']);
  const id = identify(child.pid);
  expect(megabytesOf(process.pid)).toBeGreaterThan(0);
  const [before, began] = [psCalls(), Date.now()];
  for (let count = 0; count < 100; count++) expect(isAlive(id)).toBe(true);
  expect(psCalls() - before).toBeLessThanOrEqual(1 + (Date.now() - began) / 2000);
  child.kill();
  await once(child, 'exit');
  expect(isAlive(id)).toBe(false);
});
