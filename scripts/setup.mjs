// Makes a fresh clone runnable: dependencies, build, Temporal binary. Each step is skipped when already done.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { installDependencies } from './dependencies.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));

try {
  installDependencies(root);
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: root, stdio: ['ignore', 2, 2] });
  const { provideTemporal } = createRequire(import.meta.url)('../dist/daemon/server/binary.js');
  await provideTemporal();
} catch (error) {
  console.error(`Set-up failed: ${error.message}`);
  process.exit(1);
}
