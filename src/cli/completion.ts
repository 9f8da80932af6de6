// The shells' scripts only pass on what has been typed, so they never go out of date.

import type { Command, Option } from 'commander';
import { call } from '../client/call';
import { PRIORITIES } from '../domain/pool/ticket';
import { ALL_CHOICES, TASK_PRIORITIES, TASK_STATUSES } from '../domain/task/task';
import { SYMPTOMS } from './help/symptoms';
import { buildProgram, commandAt } from './main';
import { commandName } from './usage';

export const SCRIPTS: Record<string, string> = {
  bash: `_layby() {
  local IFS=$'\\n'
  COMPREPLY=($(layby completion words -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _layby layby`,
  zsh: `_layby() {
  local -a found
  found=(\${(f)"$(layby completion words -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _layby layby`,
  fish: `function __layby_words
  set -l typed (commandline -opc)
  set -l current (commandline -ct)
  layby completion words -- $typed[2..-1] "$current" 2>/dev/null; or true
end
complete -c layby -f -a '(__layby_words)'
complete -c layby -l body-file -r -F`,
};

// Pressing Tab must neither start a daemon nor hang on a frozen one.
const quickCallOptions = (): { start: false; signal: AbortSignal } => ({
  start: false,
  signal: AbortSignal.timeout(5000),
});

type CandidateSource = (earlier: string[]) => readonly string[] | Promise<string[]>;

const taskIds: CandidateSource = async () =>
  (await call('task list', { finished: 20 }, quickCallOptions())).tasks.map(({ id }) => id);
const accounts = async (): Promise<{ name: string; profiles: string[] }[]> =>
  (await call('account list', {}, quickCallOptions())).accounts;
const toolNames: CandidateSource = async () => (await import('../operations/catalog')).tools.map(({ name }) => name);

/** The completions for a placeholder, keyed by `GROUP PLACEHOLDER` or by the placeholder alone. */
const VALUES: Record<string, CandidateSource> = {
  'task id': taskIds,
  'task choice': async (earlier) => {
    const id = earlier[earlier.indexOf('resolve') + 1] ?? '';
    const shown = await call('task show', { id }, quickCallOptions()).catch(() => undefined);
    return [...(shown ? (shown.task.action?.choices ?? []) : ALL_CHOICES)];
  },
  'task status': () => TASK_STATUSES,
  'task priority': () => TASK_PRIORITIES,
  'prune ids': taskIds,
  'stack id': async () => (await call('stack list', {}, quickCallOptions())).leases.map(({ lease_id }) => lease_id),
  'wait id': async () => (await call('wait list', {}, quickCallOptions())).waits.map(({ id }) => id),
  'run id': async () => (await call('run list', {}, quickCallOptions())).runs.map(({ run_id }) => run_id),
  'lock name': async () => (await call('lock list', {}, quickCallOptions())).locks.map(({ name }) => name),
  'account name': async () => (await accounts()).map(({ name }) => name),
  'mcp clients': async () => Object.keys((await import('../mcp/install/clients')).clients),
  'call tool': toolNames,
  'completion shell': () => Object.keys(SCRIPTS),
  'help topic': async (earlier) =>
    earlier.includes('symptom') ? Object.keys(SYMPTOMS) : ['test', 'symptom', 'agents', ...(await toolNames([]))],
  profile: async () => (await accounts()).flatMap(({ profiles }) => profiles),
  level: () => PRIORITIES,
};

async function valuesOf(command: Command, placeholder = '', earlier: string[]): Promise<readonly string[]> {
  const source = VALUES[`${commandName(command).split(' ')[0]} ${placeholder}`] ?? VALUES[placeholder];
  return Promise.resolve(source?.(earlier) ?? []).catch(() => []);
}

async function candidates(earlier: string[], typing: string): Promise<readonly string[]> {
  const words = earlier.filter((word) => !word.startsWith('-'));
  const command = commandAt(await buildProgram(words[0]), words);
  const help = command.createHelp();
  const options = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
  const optionWithValue = (flag?: string): Option | undefined =>
    options.find(({ long, required }) => required && long === flag);

  const option = optionWithValue(earlier.at(-1));
  if (option) return valuesOf(command, /<(\w+)/.exec(option.flags)?.[1], earlier);
  if (typing.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
  const depth = commandName(command).split(' ').filter(Boolean).length;
  const given =
    earlier.filter((word, index) => !word.startsWith('-') && !optionWithValue(earlier[index - 1])).length - depth;
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[given] ?? (last?.variadic ? last : undefined);
  const subcommands = given === 0 ? help.visibleCommands(command).map((sub) => sub.name()) : [];
  return [...subcommands, ...(await valuesOf(command, argument?.name(), earlier))];
}

/** The completions of the last of these words. */
export async function complete(words: string[]): Promise<string[]> {
  const [earlier, typing = ''] = [words.slice(0, -1), words.at(-1)];
  if (earlier.includes('--')) return [];
  return [...new Set(await candidates(earlier, typing))].filter((word) => word.startsWith(typing));
}
