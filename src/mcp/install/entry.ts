import { shortHash } from '../../system/hash';
import { CLI_PATH, homeOf, isDefaultHome } from '../../system/paths';
import type { Client } from './clients';
import { variableNames } from './variables';

export interface Entry {
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  env_vars?: unknown;
}

const pinOf = ({ command, args }: Entry): string => shortHash(`${command}\0${args?.[0]}`);

/** An entry carries a hash of the program that `install` wrote into it, which shows if the user has changed it. */
export const isPinnedByLayby = (entry: Entry): boolean => entry.env?.LAYBY_PIN === pinOf(entry);

/** The entry that starts this layby installation. Paths are absolute, as a desktop client lacks the shell's PATH. */
export function pinnedEntry({ fields, flags = [], listsVariables }: Client, old?: Entry): Entry {
  const program = { command: process.execPath, args: [CLI_PATH, ...(old?.args?.slice(1) ?? ['mcp', ...flags])] };
  const env = { ...old?.env, ...(!isDefaultHome() && { LAYBY_HOME: homeOf() }), LAYBY_PIN: pinOf(program) };
  return { ...(old ?? fields), ...program, env, ...(listsVariables && { env_vars: variableNames(old?.env_vars) }) };
}
