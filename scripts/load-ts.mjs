import { createRequire } from 'node:module';
import { basename, resolve } from 'node:path';
import { build } from 'esbuild';

/** Compiles and loads a benchmark or a chaos run. It stands two folders down, as the modules in dist/ do. */
export async function loadTs(file) {
  const outfile = resolve('.cache/scripts', `${basename(file)}.cjs`);
  await build({ entryPoints: [file], outfile, bundle: true, platform: 'node', packages: 'external' });
  process.env.LAYBY_TEST_TEMPORAL ??= await createRequire(import.meta.url)(
    '../dist/daemon/server/binary.js',
  ).provideTemporal();
  return createRequire(import.meta.url)(outfile);
}
