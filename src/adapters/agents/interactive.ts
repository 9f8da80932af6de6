// Opens an agent's conversation for a person: the developer's own command, less what makes it run unattended.

import type { RuntimeName } from '../../domain/agent/agent';

interface Unattended {
  /** What to leave out, be it layby's or from the profile's `args`: words on their own, and options with a value. */
  words: string[];
  options: string[];
  add: string[];
}

const UNATTENDED: Partial<Record<RuntimeName, Unattended>> = {
  claude: {
    words: ['-p', '--verbose', '--include-partial-messages', '--include-hook-events', '--forward-subagent-text'],
    options: ['--output-format', '--max-turns', '--max-budget-usd'],
    add: [],
  },
  codex: {
    words: ['exec', '-', '--json', '--skip-git-repo-check', '--trust', '--ignore-user-config', '--ignore-rules'],
    options: ['--color', '-o', '--output-last-message', '--output-schema', '--thread-source'],
    // Its background server would not have the task's environment, and would keep the conversation open.
    add: ['--no-daemon'],
  },
};

export const opensForPerson = (runtime: RuntimeName): boolean => runtime in UNATTENDED;

export function interactiveArgv(runtime: RuntimeName, argv: string[]): string[] {
  const { words, options, add } = UNATTENDED[runtime] as Unattended;
  const isLeftOut = (word: string, index: number): boolean =>
    words.includes(word) || options.includes(word.split('=')[0] as string) || options.includes(argv[index - 1] ?? '');
  return [...argv.filter((word, index) => !isLeftOut(word, index)), ...add];
}
