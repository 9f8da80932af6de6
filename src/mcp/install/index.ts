import { accessSync, chmodSync, constants, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { worktreeOf } from '../../adapters/git/find-root';
import { LaybyError, messageOf } from '../../domain/errors';
import { unlessMissing, writeAtomic } from '../../system/files';
import { type Client, clients } from './clients';
import { type Entry, isPinnedByLayby, pinnedEntry } from './entry';

export interface Installed {
  client: string;
  path: string;
  result: 'created' | 'updated' | 'left';
  /** Why it was left unchanged. */
  reason?: string;
}

const table = z.record(z.string(), z.unknown());

/** A file's settings, split into layby's entry and all the rest. */
function split({ format, key }: Client, text: string): { entry?: Entry; rest: unknown } {
  const settings = table.safeParse(structuredClone(format.parse(text))).data;
  const servers = table.safeParse(settings?.[key] ?? {}).data;
  if (!settings || !servers) throw new Error(`"${key}" must be an object at its top level`);
  const { layby: entry, ...others } = servers;
  return { entry: (entry ?? undefined) as Entry | undefined, rest: { ...settings, [key]: others } };
}

function plan(client: Client, path: string): Pick<Installed, 'result' | 'reason'> & { content?: string } {
  const saved = unlessMissing(() => readFileSync(path, 'utf8')) ?? '';
  const text = saved.replace(/^\uFEFF/, '');
  const { entry: old, rest } = split(client, text);
  if (old && !isPinnedByLayby(old)) return { result: 'left', reason: 'it names a program of your own' };
  const entry = pinnedEntry(client, old);
  if (isDeepStrictEqual(entry, old)) return { result: 'left', reason: 'it is up to date' };
  const edited = client.format.withEntry(text, client.key, entry);
  if (!isDeepStrictEqual(split(client, edited), { entry, rest })) throw new Error('its layout would not survive');
  if (existsSync(path)) accessSync(path, constants.W_OK);
  return { result: old ? 'updated' : 'created', content: saved.slice(0, saved.length - text.length) + edited };
}

/** Settings are often a link into a dotfiles repository; the link and the file's mode stay. */
function save(path: string, content: string): void {
  const real = unlessMissing(() => realpathSync(path));
  const mode = real ? statSync(real).mode : 0o644;
  writeAtomic(real ?? path, content);
  chmodSync(real ?? path, mode);
}

function hasEntry(client: Client, root: string): boolean {
  return Boolean(unlessMissing(() => readFileSync(client.file(root), 'utf8'))?.includes('LAYBY_PIN'));
}

function choose(given: string[], root: string): [string, Client][] {
  const names = given.map((name) => name.toLowerCase());
  const unknown = names.find((name) => name !== 'all' && !Object.hasOwn(clients, name));
  if (unknown !== undefined)
    throw new LaybyError('invalid', `There is no client "${unknown}"; use ${Object.keys(clients).join(', ')} or all.`);
  return Object.entries(clients).filter(([name, client]) =>
    names.length > 0 ? names.includes(name) || names.includes('all') : name === 'claude' || hasEntry(client, root),
  );
}

/** Writes or updates layby's entry for each client. If any file cannot be edited, none is changed. */
export function install(names: string[], dryRun: boolean): Installed[] {
  const root = worktreeOf(process.cwd()) ?? process.cwd();
  const plans = choose(names, root).map(([name, client]) => {
    const path = client.file(root);
    try {
      return { client: name, path, ...plan(client, path) };
    } catch (error) {
      const message = `${path} cannot be edited (${messageOf(error).split('\n')[0]}); correct it and try again. Nothing was changed.`;
      throw new LaybyError('invalid', message, { code: 'INVALID_FILE' });
    }
  });
  return plans.map(({ content, ...installed }) => {
    if (content !== undefined && !dryRun) save(installed.path, content);
    return installed;
  });
}
