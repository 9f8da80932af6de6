// Detects how a project installs its dependencies and runs its tests, from the files at its root.
import { hasMakeTarget, native } from './native';
import { node } from './node';
import { onlyHelpersArePython, python } from './python';
import { type Commands, inSequence, type Project } from './toolchain';

const BY_FILE: Record<string, Commands> = {
  'Cargo.toml': { check: 'cargo test' },
  'go.mod': { check: 'go test ./...' },
  'pom.xml': { check: 'mvn -B test' },
  gradlew: { check: './gradlew test' },
  Gemfile: { setup: 'bundle install' },
  '.rspec': { check: 'bundle exec rspec' },
  'composer.lock': {
    install: { run: 'composer install --no-interaction', key: ['composer.lock', 'composer.json'], paths: ['vendor'] },
    // The class map follows the project's own source.
    setup: 'composer dump-autoload',
  },
  'phpunit.xml': { check: 'vendor/bin/phpunit' },
  'phpunit.xml.dist': { check: 'vendor/bin/phpunit' },
  'mix.lock': { install: { run: 'mix deps.get', key: ['mix.lock', 'mix.exs'], paths: ['deps'] } },
  'mix.exs': { check: 'mix test' },
};

export function commandsFor(project: Project): Omit<Commands, 'prefix'> {
  const marked = Object.entries(BY_FILE).flatMap(([name, commands]) => (project.has(name) ? [commands] : []));
  const others = [node(project), ...marked];
  const hasOthers = [...others, native(project)].some(({ install, setup, check }) => install ?? setup ?? check);
  const found = [node(project), hasOthers && onlyHelpersArePython(project) ? {} : python(project), ...marked];
  // A package with a part in C builds that itself.
  if (!found.some(({ check }) => check)) found.push(native(project));
  const all = (key: 'setup' | 'check'): string | undefined => inSequence([...new Set(found.map((each) => each[key]))]);
  const installs = found.flatMap(({ install }) => install ?? []);
  const run = inSequence(installs.map((install) => install.run));
  const [key, paths] = [installs.flatMap((install) => install.key), installs.flatMap((install) => install.paths)];
  const make = `${found.find(({ prefix }) => prefix)?.prefix ?? ''}make test`;
  return {
    install: run ? { run, key, paths } : undefined,
    setup: all('setup'),
    check: hasMakeTarget(project, 'test') ? make : all('check'),
  };
}
