// Detects how a project installs its dependencies and runs its tests, from the files at its root.
import { parseEvent } from '../../adapters/agents/output/events';

export interface Commands {
  setup?: string;
  check?: string;
}

/** The text of a file at the root, or undefined if there is none. */
type Read = (name: string) => string | undefined;

function node(read: Read): Commands {
  const has = (name: string): boolean => read(name) !== undefined;
  const manifest = parseEvent<{ scripts?: { test?: string }; dependencies?: object; devDependencies?: object }>(
    read('package.json') ?? '',
  );
  if (!manifest) return {};
  const test = manifest.scripts?.test;
  const withCheck = (setup: string | undefined, check: string): Commands => ({
    setup,
    // `npm init` writes a test script that only fails.
    check: test && !test.includes('no test specified') ? check : undefined,
  });
  if (has('pnpm-lock.yaml')) return withCheck('pnpm install --frozen-lockfile', 'pnpm test');
  if (has('yarn.lock'))
    return withCheck(`yarn install ${has('.yarnrc.yml') ? '--immutable' : '--frozen-lockfile'}`, 'yarn test');
  if (has('bun.lock') || has('bun.lockb')) return withCheck('bun install --frozen-lockfile', 'bun run test');
  if (has('package-lock.json')) return withCheck('npm ci', 'npm test');
  const needsPackages = manifest.dependencies || manifest.devDependencies;
  return withCheck(needsPackages ? 'npm install --no-package-lock' : undefined, 'npm test');
}

function python(read: Read): Commands {
  const usesPytest =
    read('pytest.ini') !== undefined ||
    ['pyproject.toml', 'requirements.txt'].some((name) => read(name)?.includes('pytest'));
  const run = (runner: string): string | undefined => (usesPytest ? `${runner} pytest` : undefined);
  if (read('uv.lock') !== undefined) return { setup: 'uv sync', check: run('uv run') };
  if (read('poetry.lock') !== undefined) return { setup: 'poetry install', check: run('poetry run') };
  return { check: run('python3 -m') };
}

const BY_FILE: Record<string, Commands> = {
  'Cargo.toml': { check: 'cargo test' },
  'go.mod': { check: 'go test ./...' },
  'pom.xml': { check: 'mvn -B test' },
  gradlew: { check: './gradlew test' },
  Gemfile: { setup: 'bundle install' },
  '.rspec': { check: 'bundle exec rspec' },
};

export function commandsFor(read: Read): Commands {
  const marked = Object.entries(BY_FILE).flatMap(([name, commands]) => (read(name) === undefined ? [] : [commands]));
  const found = [node(read), python(read), ...marked];
  const all = (key: keyof Commands): string | undefined =>
    found.flatMap((each) => each[key] ?? []).join(' && ') || undefined;
  return { setup: all('setup'), check: /^test ?:/m.test(read('Makefile') ?? '') ? 'make test' : all('check') };
}
