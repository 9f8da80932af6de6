import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import which from 'which';
import type { StackDefinition } from '../../../config/stack-definition';
import { LaybyError } from '../../../domain/errors';
import { COMPOSE_LABEL, stackCommandOutput } from '../docker';
import type { Provider, Stack } from '../provider';

// Both in Compose's own order of preference.
export const COMPOSE_FILES = ['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml'];
export const COMPOSE_OVERRIDES: string[] = ['compose', 'docker-compose'].flatMap((name) => [
  `${name}.override.yml`,
  `${name}.override.yaml`,
]);

interface Container {
  Service: string;
  State: string;
  Health?: string;
  ExitCode?: number;
  Labels?: string;
}

type Resources = Record<string, { name?: string; external?: unknown }>;

interface Model {
  services?: Record<string, { container_name?: string }>;
  volumes?: Resources;
  networks?: Resources;
}

function files({ file }: StackDefinition, dir: string): string[] {
  const exists = (name: string): boolean => existsSync(resolve(dir, name));
  const defaultFile = COMPOSE_FILES.find(exists) ?? 'compose.yaml';
  const override = COMPOSE_OVERRIDES.find(exists);
  const names = file === undefined ? [defaultFile, ...(override ? [override] : [])] : [file].flat();
  const missing = names.find((name) => !exists(name));
  if (!missing) return names.map((name) => resolve(dir, name));
  throw new LaybyError(
    'invalid',
    `There is no ${missing} in ${dir}; name the Compose file with \`file\` in layby.yaml.`,
  );
}

/** The Compose command for this lease's project. Without `withFiles` it uses only labels, so it needs no worktree. */
async function composeOf(stack: Stack, withFiles = false): Promise<string[]> {
  const { env, lease, definition } = stack;
  const standalone =
    (await which('docker-compose', { path: env.PATH, nothrow: true })) &&
    (await stackCommandOutput(stack, ['docker', 'compose', 'version']).catch(() => undefined)) === undefined;
  const fileFlags = withFiles ? files(definition, lease.dir).flatMap((file) => ['-f', file]) : [];
  return [...(standalone ? ['docker-compose'] : ['docker', 'compose']), '-p', lease.project, ...fileFlags];
}

/** A fixed name would be shared by every copy of the stack, including the developer's own. */
function refuseFixedNames({ services = {}, volumes, networks }: Model, project: string): void {
  const isFixed = (name?: string): boolean => name !== undefined && !name.includes(project);
  const service = Object.entries(services).find(([, { container_name }]) => isFixed(container_name));
  const findFixed = (kind: string, resources: Resources = {}): string | undefined => {
    const found = Object.entries(resources).find(([, { name, external }]) => !external && isFixed(name));
    return found && `\`name\` of the ${kind} ${found[0]}`;
  };
  const fixed = service
    ? `\`container_name\` of the service ${service[0]}`
    : (findFixed('volume', volumes) ?? findFixed('network', networks));
  if (!fixed) return;
  const fix = `remove it, or put \${COMPOSE_PROJECT_NAME} in it`;
  throw new LaybyError('lease_failed', `the ${fixed} would be shared with every other copy of this stack; ${fix}`);
}

export const compose: Provider = {
  ports: [],
  label: COMPOSE_LABEL,
  files,

  async up(stack) {
    const program = await composeOf(stack, true);
    refuseFixedNames(
      JSON.parse(await stackCommandOutput(stack, [...program, 'config', '--format', 'json'])),
      stack.lease.project,
    );
    // `--wait` fails when a one-shot service finishes, so `status` is polled instead.
    return [...program, 'up', '--detach'];
  },

  down: async (stack) => [...(await composeOf(stack)), 'down', '--volumes', '--remove-orphans'],

  async status(stack) {
    const listing = await stackCommandOutput(stack, [...(await composeOf(stack)), 'ps', '--all', '--format', 'json']);
    // One JSON array before Compose 2.21, one object per line since.
    const containers = listing
      .split('\n')
      .filter(Boolean)
      .flatMap((line): Container | Container[] => JSON.parse(line))
      // One-off `compose run` containers do not affect the stack's health.
      .filter(({ Labels }) => !String(Labels).includes('com.docker.compose.oneoff=True'));
    const describe = (found?: Container): string | undefined =>
      found &&
      `the service ${found.Service} ${found.State === 'exited' ? `exited with ${found.ExitCode}` : `is ${found.Health || found.State}`}`;
    const failed = ({ State, Health, ExitCode }: Container): boolean =>
      State === 'exited' ? ExitCode !== 0 : State === 'dead' || Health === 'unhealthy';
    const starting = ({ State, Health }: Container): boolean =>
      State === 'running' ? Health === 'starting' : State !== 'exited';
    return {
      running: containers.filter(({ State }) => State === 'running').map(({ Service }) => `the service ${Service}`),
      starting: describe(containers.find(starting)),
      broken: describe(containers.find(failed)),
    };
  },
};
