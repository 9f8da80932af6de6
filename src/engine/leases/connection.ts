import { existsSync } from 'node:fs';
import type { Stack } from '../../adapters/stacks/provider';
import type { StackDefinition } from '../../config/stack-definition';
import { LaybyError } from '../../domain/errors';
import type { Lease } from '../../domain/lease/lease';
import type { Env } from '../../domain/process';
import { loadEnv } from '../../home/environments';
import { dataDir, definitionFile, leaseLabel, providerEnvFile, remoteConnectionFile } from '../../home/lease-files';
import { makeDir, readJson } from '../../system/files';
import { markEnv } from '../../system/processes/marks';

const readLeaseFile = <T>(id: string, file: string): T | undefined =>
  readJson(file, `run "layby stack cancel ${id}", and ask for the stack again`);

export function definitionOf(id: string): StackDefinition {
  const definition = readLeaseFile<StackDefinition>(id, definitionFile(id));
  if (definition) return definition;
  throw new LaybyError('internal', `${definitionFile(id)} is missing`);
}

type Address = Pick<Lease, 'id' | 'ports' | 'project'>;

const ownVariables = (id: string): Env => ({ LAYBY_LEASE: id, LAYBY_STACK_DIR: dataDir(id) });

/** The environment variables that a program needs to connect to the stack. */
export function connectionOf({ id, ports, project }: Address): Env {
  const remote = readLeaseFile<Env>(id, remoteConnectionFile(id));
  if (remote) return remote;
  const definition = readLeaseFile<StackDefinition>(id, definitionFile(id));
  const builtIn: Env = {
    ...Object.fromEntries(Object.entries(ports).map(([name, port]) => [name, String(port)])),
    // Set both for every provider, so that `docker compose down` or `supabase stop` never hits the user's project.
    COMPOSE_PROJECT_NAME: project,
    SUPABASE_PROJECT_ID: project,
    // The experimental backend names a stack after its folder, ignoring the project id, and sets no label with it.
    ...(definition?.provider === 'supabase' && { SUPABASE_EXPERIMENTAL_STACK: '0' }),
    ...readLeaseFile<Env>(id, providerEnvFile(id)),
  };
  const known = new Map(Object.entries({ ...loadEnv(leaseLabel(id)), ...ownVariables(id), ...builtIn }));
  const declared: Env = {};
  for (const [name, text] of Object.entries(definition?.env ?? {})) {
    declared[name] = text.replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => known.get(braced ?? bare) ?? whole);
    known.set(name, declared[name]);
  }
  return { ...declared, ...builtIn };
}

/** The connection and the lease's own variables, for a command or an agent that uses the stack. */
export const stackUserEnv = (lease: Address): Env => ({ ...connectionOf(lease), ...ownVariables(lease.id) });

export function stackOf(lease: Lease, signal?: AbortSignal): Stack {
  const { id, dir } = lease;
  const data = makeDir(dataDir(id));
  const env = { ...loadEnv(leaseLabel(id)), ...stackUserEnv(lease), ...markEnv(leaseLabel(id)) };
  return { lease, definition: definitionOf(id), cwd: existsSync(dir) ? dir : data, env, signal };
}
