// Faults in what was typed, in the words of the command line.
import type { Command, CommanderError } from 'commander';
import { describeProblems, LaybyError, type Problem } from '../domain/errors';

export const commandName = (command: Command): string =>
  command.parent ? `${commandName(command.parent)} ${command.name()}`.trim() : '';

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

/** The daemon names an operation's fields; this names the command's flags and arguments. */
export function asTyped(command: Command, error: unknown): unknown {
  const problems = error instanceof LaybyError && (error.details.fields?.problems as Problem[] | undefined);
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
  const said = error.code === 'commander.help' ? 'a command is missing' : error.message.replace(/^error: /, '');
  const [problem = '', suggestion] = said.split(/\n\((Did you mean .*)\)$/);
  const message = [problem.replace(/\.?$/, '.'), suggestion ?? hintFor(command, error)].filter(Boolean).join(' ');
  return new LaybyError('invalid', message, { code: 'USAGE', recovery: helpOf(command) });
}
