import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runtimes } from '../../../src/adapters/agents/runtimes';

export const jsonLines = (...events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');

/** A runtime's report on a run that left these files. With a `result`, the run is one of a task. */
export async function reportOn(runtime, { stdout = '', stderr = '', result, now = '2026-07-10T12:00Z', ...rest }) {
  const dir = mkdtempSync(join(tmpdir(), 'layby-run-'));
  try {
    writeFileSync(join(dir, 'stdout'), stdout);
    writeFileSync(join(dir, 'stderr'), stderr);
    if (result) writeFileSync(join(dir, 'result.json'), result);
    return await runtimes[runtime].report({
      stdout: join(dir, 'stdout'),
      stderr: join(dir, 'stderr'),
      exitCode: 1,
      now: Date.parse(now),
      zone: 'UTC',
      live: result === undefined ? undefined : { role: 'developer', dir, env: {} },
      ...rest,
    });
  } finally {
    rmSync(dir, { recursive: true });
  }
}
