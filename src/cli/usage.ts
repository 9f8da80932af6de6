// Command names, inherited options and usage errors.
import type { Command, CommanderError, Option } from 'commander';
import { describeProblems, type InputProblem, LaybyError, messageOf } from '../domain/errors';
import { errorCode } from '../system/files';

export const commandName = (command: Command): string =>
  command.parent ? `${commandName(command.parent)} ${command.name()}`.trim() : '';

/** The options of the commands above that apply here too: `run list` has no use for `run --detach`. */
export function inheritedOptions({ parent }: Command): Option[] {
  if (!parent) return [];
  const shared = parent.options.filter(({ long }) => !parent.parent || long === '--receipt-max-bytes');
  return [...shared, ...inheritedOptions(parent)];
}

const helpOf = (command: Command): string => ['layby', commandName(command), '--help'].filter(Boolean).join(' ');

/** What the user typed for an operation's field: `hold_on_timeout` is a flag, and `issues` a repeated one. */
function typedFor(command: Command, field: string): string {
  const flag = `--${field.replaceAll('_', '-')}`;
  const option = command.options.findLast(
    (each) =>
      [flag, flag.replace(/s$/, ''), `${flag}-file`].includes(each.long ?? '') &&
      each.attributeName() in command.opts(),
  );
  return option?.long ?? field.replace(/s$/, '').toUpperCase();
}

/** Restates an error in the user's terms: a bad path, or a flag in place of the operation's field name. */
export function toUserError(command: Command, error: unknown): unknown {
  if ((error as NodeJS.ErrnoException | undefined)?.syscall === 'uv_cwd')
    return new LaybyError('invalid', 'The current folder has been deleted or cannot be read; go to another.');
  if (/^E(ACCES|PERM|ROFS|NOTDIR|ISDIR|EXIST)$/.test(errorCode(error) ?? ''))
    return new LaybyError('invalid', `${messageOf(error)}; correct that path or its permissions.`);
  const problems = error instanceof LaybyError && (error.details.fields?.problems as InputProblem[] | undefined);
  if (!problems || command.name() === 'call') return error;
  const message = describeProblems(problems, ([field]) => typedFor(command, String(field)));
  return new LaybyError('invalid', message, { ...error.details, recovery: helpOf(command) });
}

function hintFor(command: Command, { code }: CommanderError): string | undefined {
  const takes = (...names: string[]): boolean =>
    command.registeredArguments.some((each) => names.includes(each.name()));
  if (code === 'commander.unknownOption' && takes('command')) return 'Put -- before the command that is to run.';
  if (code === 'commander.unknownOption' && takes('title', 'text', 'question'))
    return 'Put -- before text that starts with a dash.';
  return code === 'commander.excessArguments' && command.options.some(({ flags }) => flags.endsWith('<text>'))
    ? 'Put quotes around text that has spaces.'
    : undefined;
}

export function usageError(command: Command, error: CommanderError): LaybyError {
  const text = error.code === 'commander.help' ? 'a command is missing' : error.message.replace(/^error: /, '');
  const [problem = '', suggestion] = text.split(/\n\((Did you mean .*)\)$/);
  const message = [problem.replace(/\.?$/, '.'), suggestion ?? hintFor(command, error)].filter(Boolean).join(' ');
  return new LaybyError('invalid', message, { code: 'USAGE', recovery: helpOf(command) });
}
