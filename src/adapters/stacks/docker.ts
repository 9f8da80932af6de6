// A project's Docker resources, found by label so that no Compose or config file is needed.
import which from 'which';
import { LaybyError } from '../../domain/errors';
import type { Load } from '../../domain/lease/lease';
import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';
import { exec } from '../../system/processes/exec';
import type { Stack } from './provider';

export const COMPOSE_LABEL = 'com.docker.compose.project';

/** A project's name, and where Docker is called for it. A stack is one. */
type Project = Omit<Stack, 'lease' | 'definition'> & { lease: Pick<Stack['lease'], 'project'> };

const KINDS = {
  container: { list: ['ps', '--all'], remove: ['rm', '--force', '--volumes'] },
  volume: { list: ['volume', 'ls'], remove: ['volume', 'rm'] },
  network: { list: ['network', 'ls'], remove: ['network', 'rm'] },
};

/** A helper command's output; throws with its standard error if it failed. */
export async function stackCommandOutput(
  { cwd, env, signal }: Project,
  [program = '', ...args]: string[],
): Promise<string> {
  const { code, stdout, stderr } = await exec(program, args, { cwd, env, signal, timeoutMs: 60_000 });
  if (code === 0) return stdout;
  const cause = code === 127 ? 'is not on PATH' : `failed (${oneLine(stderr, 400)})`;
  throw new LaybyError('lease_failed', `${program} ${cause}`);
}

async function labelled(stack: Project, label: string, list: string[]): Promise<string[]> {
  const filter = `label=${label}=${stack.lease.project}`;
  return (await stackCommandOutput(stack, ['docker', ...list, '--quiet', '--filter', filter]))
    .split('\n')
    .filter(Boolean);
}

/** Throws unless the Docker engine answers: without it, a stack's teardown could not be verified. */
export const requireDocker = (stack: Stack, label: string): Promise<unknown> => labelled(stack, label, ['ps']);

/** Removes everything with the project's label, and lists what remains. Throws if the engine does not answer. */
export async function removeLabelled(stack: Project, label: string): Promise<string[]> {
  const left: string[] = [];
  for (const [kind, { list, remove }] of Object.entries(KINDS)) {
    const found = await labelled(stack, label, list);
    if (found.length === 0) continue;
    await stackCommandOutput(stack, ['docker', ...remove, ...found]).catch(() => {});
    left.push(...(await labelled(stack, label, list)).map((name) => `the ${kind} ${name} still exists`));
  }
  return left;
}

/**
 * Compose builds only an image that is missing, so one that stayed would give the slot's next lease old code.
 * They are found by name, because not every builder labels them.
 */
export async function removeBuiltImages(stack: Project, suffix = '*'): Promise<void> {
  const filter = `reference=${stack.lease.project}${suffix}`;
  const names = await stackCommandOutput(stack, [
    'docker',
    'images',
    '--filter',
    filter,
    '--format',
    '{{.Repository}}:{{.Tag}}',
  ]);
  if (names.trim()) await stackCommandOutput(stack, ['docker', 'rmi', ...names.trim().split('\n')]);
}

/**
 * Removes what was started under a project's name with no provider's knowledge, and lists what remains. The Supabase CLI
 * sets Compose's label too. Throws if Docker is installed and its engine does not answer.
 */
export async function removeStrayProject(project: string, env: Env): Promise<string[]> {
  if (!(await which('docker', { path: env.PATH, nothrow: true }))) return [];
  const stray = { lease: { project }, cwd: '/', env };
  const left = await removeLabelled(stray, COMPOSE_LABEL);
  // A build with no container leaves an image too. One that another container uses cannot go, and does no harm.
  await removeBuiltImages(stray, '[-_]*').catch(() => {});
  return left;
}

/** Docker prints sizes such as `1.5MiB / 7GiB`. */
function bytesOf(size: string): number {
  const [, amount, prefix = '', binary] = /^([\d.]+)\s*([KMGT]?)(i?)B/i.exec(size) ?? [];
  return Math.round(
    Number(amount ?? 0) * (binary ? 1024 : 1000) ** ['', 'K', 'M', 'G', 'T'].indexOf(prefix.toUpperCase()),
  );
}

export async function containerLoads(stack: Stack, label: string): Promise<Load[]> {
  const running = await labelled(stack, label, ['ps']);
  if (running.length === 0) return [];
  const format = '{{.CPUPerc}}\t{{.MemUsage}}';
  const rows = await stackCommandOutput(stack, ['docker', 'stats', '--no-stream', '--format', format, ...running]);
  return rows
    .split('\n')
    .filter(Boolean)
    .map((row) => ({ cpu_percent: Number.parseFloat(row) || 0, memory_bytes: bytesOf(row.split('\t')[1] ?? '') }));
}
