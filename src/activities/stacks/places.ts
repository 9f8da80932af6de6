// What the home keeps of a lease. Definitions and connections can hold passwords, so history has neither.
import { existsSync } from 'node:fs';
import type { StackDefinition } from '../../config/stack-definition';
import { LaybyError } from '../../domain/errors';
import type { Lease } from '../../domain/lease';
import { type Env, loadEnv } from '../../home/environments';
import { makeDir, readJson, readOrDiscard } from '../../home/files';
import { inHome } from '../../home/paths';
import { stdoutOf } from '../process/detached';
import { mark } from '../process/sweep';
import type { Stack } from './provider';

export const leaseFile = (id: string, ...parts: string[]): string => inHome('stacks', id, ...parts);
export const definitionFile = (id: string): string => leaseFile(id, 'definition.json');
/** The variables that the provider learnt once the stack was up. */
export const learntFile = (id: string): string => leaseFile(id, 'learnt.json');
/** The parts that ran when the stack came up. */
export const partsFile = (id: string): string => leaseFile(id, 'parts.json');
/** The files of a stack that another host placed here. */
export const unpackedDir = (id: string): string => leaseFile(id, 'files');
/** The connection of a stack that runs on another host. */
export const afarFile = (id: string): string => leaseFile(id, 'afar.json');
export const dataDir = (id: string): string => leaseFile(id, 'data');
export const upLog = (id: string): string => stdoutOf(leaseFile(id, 'up'));
/** Names the lease's saved environment, and marks its processes. */
export const labelOf = (id: string): string => `lease-${id}`;

/** A slot's latest lease, and the ports that it gets each time. */
export interface SlotFacts {
  lease?: string;
  ports: Record<string, number>;
}

export const slotFile = (key: string): string => inHome('slots', `${key}.json`);
export const readSlot = (key: string): SlotFacts => readOrDiscard(slotFile(key)) ?? { ports: {} };

const readLeaseFile = <T>(id: string, file: string): T | undefined =>
  readJson(file, `run "layby stack cancel ${id}", and ask for the stack again`);

export function definitionOf(id: string): StackDefinition {
  const definition = readLeaseFile<StackDefinition>(id, definitionFile(id));
  if (definition) return definition;
  throw new LaybyError('internal', `${definitionFile(id)} is missing`);
}

type Address = Pick<Lease, 'id' | 'ports' | 'project'>;

const ownVariables = (id: string): Env => ({ LAYBY_LEASE: id, LAYBY_STACK_DIR: dataDir(id) });

/** The variables by which a program reaches the stack. */
export function connectionOf({ id, ports, project }: Address): Env {
  const afar = readLeaseFile<Env>(id, afarFile(id));
  if (afar) return afar;
  const definition = readLeaseFile<StackDefinition>(id, definitionFile(id));
  const given: Env = {
    ...Object.fromEntries(Object.entries(ports).map(([name, port]) => [name, String(port)])),
    // Both, whatever the provider: no `docker compose down` or `supabase stop` may find the user's own project.
    COMPOSE_PROJECT_NAME: project,
    SUPABASE_PROJECT_ID: project,
    // That backend names a stack after its folder, whatever the project's id, and labels nothing with the id.
    ...(definition?.provider === 'supabase' && { SUPABASE_EXPERIMENTAL_STACK: '0' }),
    ...readLeaseFile<Env>(id, learntFile(id)),
  };
  const known = new Map(Object.entries({ ...loadEnv(labelOf(id)), ...ownVariables(id), ...given }));
  const stated: Env = {};
  for (const [name, text] of Object.entries(definition?.env ?? {})) {
    stated[name] = text.replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => known.get(braced ?? bare) ?? whole);
    known.set(name, stated[name]);
  }
  return { ...stated, ...given };
}

/** The connection and the lease's own variables, for a command or an agent that uses the stack. */
export const userEnvOf = (lease: Address): Env => ({ ...connectionOf(lease), ...ownVariables(lease.id) });

export function stackOf(lease: Lease, signal?: AbortSignal): Stack {
  const { id, dir } = lease;
  const data = makeDir(dataDir(id));
  const env = { ...loadEnv(labelOf(id)), ...userEnvOf(lease), ...mark(labelOf(id)) };
  return { lease, definition: definitionOf(id), cwd: existsSync(dir) ? dir : data, env, signal };
}
