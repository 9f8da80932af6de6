import { type Command, Option } from 'commander';

export interface RepoOption {
  repo?: string;
}

export const withRepo = (command: Command): Command =>
  command.addOption(
    new Option('--repo [repo]', 'only this repository, or the one with that name or folder').preset('.'),
  );
