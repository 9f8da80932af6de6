import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { bringUp } from '../../../src/engine/leases/provision';
import { leaseFile } from '../../../src/home/lease-files';
import { writeJson } from '../../../src/system/files';
import { until } from '../../support/world';

const dir = mkdtempSync(join(tmpdir(), 'layby-provision-'));
process.env.LAYBY_HOME = dir;
afterAll(() => rmSync(dir, { recursive: true }));

test('an attempt that another one stops is tried again, and blames nothing on the stack', async () => {
  const lease = { id: 'x', provider: 'command', dir, ports: {}, project: 'p' };
  const up = 'touch begun; until [ -e go ]; do sleep 0.02; done';
  writeJson(leaseFile('x', 'definition.json'), { provider: 'command', up, ports: [], env: {} });
  const attempt = () => bringUp(lease, 60_000, new AbortController().signal);
  const live = attempt().catch((error) => error.name);
  await until(() => existsSync(join(dir, 'begun')));
  const stale = attempt();
  const outcome = await live;
  writeFileSync(join(dir, 'go'), '');
  expect([outcome, await stale]).toEqual(['AbortError', undefined]);
});
