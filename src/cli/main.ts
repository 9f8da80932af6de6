import { Command, CommanderError } from 'commander';
import { BUILD } from '../system/build';
import { finish, finishWithError } from './action';
import { groups } from './groups';
import { write } from './terminal';
import { commandName, inheritedOptions, usageError } from './usage';

/** The program with the commands of one first word, or with all of them. */
export async function buildProgram(firstWord?: string): Promise<Command> {
  const program = new Command('layby')
    .description('A durable orchestrator for coding agents.')
    .version(BUILD.version)
    .option('--json', 'end standard output with one JSON receipt')
    .configureHelp({ showGlobalOptions: true, visibleGlobalOptions: inheritedOptions })
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  const typed = groups.filter(({ names }) => firstWord !== undefined && names.includes(firstWord));
  for (const group of typed.length > 0 ? typed : groups) (await group.load()).register(program);
  return program;
}

/** The deepest command that `words` name. */
export function commandAt(command: Command, words: string[]): Command {
  const next = command.commands.find((sub) => sub.name() === words[0]);
  return next ? commandAt(next, words.slice(1)) : command;
}

export async function main(args: string[]): Promise<void> {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const words = own.filter((arg) => !arg.startsWith('-'));
  const program = await buildProgram(words[0]);
  try {
    await program.parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' });
  } catch (error) {
    const command = commandAt(program, words);
    const receipt = { command: commandName(command), json: own.includes('--json') };
    if (!(error instanceof CommanderError)) return finishWithError(receipt, error);
    if (error.exitCode === 0) return finish(receipt, { fields: { version: BUILD.version } });
    if (error.code === 'commander.help' && !receipt.json) write(2, '\n');
    finishWithError(receipt, usageError(command, error));
  }
}
