// Compiles src/ to dist/ file by file, and prebuilds the bundles of the CLI and the workflows.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const PAGE = 'src/dashboard/page';

const sources = readdirSync('src', { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => join(entry.parentPath ?? entry.path, entry.name))
  .sort();
const hash = createHash('sha256');
for (const file of [...sources, 'package.json', 'scripts/build.mjs']) hash.update(file).update(readFileSync(file));
const id = hash.digest('hex').slice(0, 12);

/** The worker keeps several copies of a bundle's source map in memory, and needs only its positions. */
function withoutSourceText(bundle) {
  const start = bundle.lastIndexOf('base64,') + 'base64,'.length;
  const { sourcesContent, ...map } = JSON.parse(Buffer.from(bundle.slice(start), 'base64').toString());
  return bundle.slice(0, start) + Buffer.from(JSON.stringify(map)).toString('base64');
}

if (!existsSync('dist/cli/bundle.js.cache') || JSON.parse(readFileSync('dist/build.json', 'utf8')).id !== id) {
  const { build } = await import('esbuild');
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  rmSync('dist', { recursive: true, force: true });
  await build({
    entryPoints: sources.filter((file) => file.endsWith('.ts') && !file.startsWith(PAGE)),
    outdir: 'dist',
    outbase: 'src',
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    supported: { 'dynamic-import': false },
  });
  await build({
    entryPoints: ['index.html', 'icon.svg', 'main.tsx', 'temporal-sign-in.ts', 'main.css'].map((file) =>
      join(PAGE, file),
    ),
    outdir: 'dist/dashboard/page',
    bundle: true,
    minify: true,
    loader: { '.html': 'copy', '.svg': 'copy' },
  });
  const workflowsPath = join(process.cwd(), 'src/workflows/index.ts');
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    // All workflows share one copy of the modules, which is sound because none of these keeps state.
    preloadModules: [workflowsPath],
    failureConverterPath: join(process.cwd(), 'src/workflows/failure-converter.ts'),
    logger: new DefaultLogger('WARN'),
  });
  writeFileSync('dist/workflow-bundle.js', withoutSourceText(code));
  const { version, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  await build({
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/cli/bundle.js',
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    supported: { 'dynamic-import': false },
    external: Object.keys(dependencies).filter((name) => name !== 'commander'),
    // The daemon, which `serve` loads, stays out. The bundle's `require` counts from dist/.
    plugins: [
      {
        name: 'daemon',
        setup: ({ onResolve }) =>
          onResolve({ filter: /\.\.\/(daemon\/run|dashboard\/index)$/ }, ({ path }) => ({
            path: path.replace('../../', './'),
            external: true,
          })),
      },
    ],
  });
  chmodSync('dist/layby.js', 0o755);
  writeFileSync('dist/build.json', JSON.stringify({ id, version, at: Date.now() }));
  execFileSync(process.execPath, ['scripts/warm-cli.mjs'], { env: { LAYBY_HOME: 'dist/no-home' } });
}
