import { z } from 'zod';
import { count, name } from '../config/fields';
import type { Run } from '../domain/recorded-run';
import { described, id, type Operation, owner } from './operation';

export interface RunReceipt extends Omit<Run, 'id' | 'request' | 'within' | 'relay'> {
  run_id: string;
  /** Absent for a run on another host, as is the end of the log. */
  command_line?: string;
  log_tail?: string;
}

/** The command that a sandboxed caller must run itself, inside its sandbox. */
export interface RelayedCommand {
  run_id: string;
  argv: string[];
  cwd: string;
  env: Record<string, string>;
}

const command = z
  .array(z.string().refine((word) => !word.includes('\0'), 'a word cannot hold a NUL'))
  .min(1)
  .describe('The program and its arguments; no shell reads them');

const runOptions = {
  lock: name.optional().describe('Hold this lock while it runs'),
  stack: z
    .union([name, z.literal(true)])
    .optional()
    .describe("Run it against this stack; true for the repository's only one"),
  owner,
};
const detach = z.boolean().default(false).describe('Answer at once with the run_id; then wait for test-run:id=RUN_ID');
const receipt = described<RunReceipt>('The run, with its exit code and the end of its log once it has ended');

export const runOperations = {
  run: {
    ownCommand: true,
    description:
      'Run a command with a durable record: its result and its log outlive the caller. Never start a second copy of a run; look it up or wait for it.',
    agent: true,
    waits: true,
    input: z.strictObject({ command, detach, ...runOptions }),
    output: receipt,
  },
  test: {
    description: "Run the repository's check as a recorded run. If it is slow, detach and wait for test-run:id=RUN_ID.",
    agent: true,
    waits: true,
    input: z.strictObject({ detach, ...runOptions }),
    output: receipt,
  },
  'run relay': {
    ownCommand: true,
    description: 'Record a run that the caller carries out itself, inside its sandbox.',
    internal: true,
    agent: true,
    input: z.strictObject({ command: command.optional(), ...runOptions }),
    output: described<RelayedCommand>('What to run'),
  },
  'run report': {
    description: "Add to a relayed run's log; with an exit code, end the run.",
    internal: true,
    agent: true,
    despiteConfig: true,
    input: z.strictObject({ id, offset: z.int().min(0), base64: z.string(), exit_code: z.int().optional() }),
    output: receipt,
  },
  'run list': {
    description: 'The latest recorded runs, with their state and exit code.',
    agent: true,
    reads: true,
    input: z.strictObject({ limit: count(10_000).default(20).describe('How many ended runs to give') }),
    output: z.object({ runs: described<RunReceipt[]>('The runs, oldest first'), total: z.int() }),
  },
  'run show': {
    description: 'One recorded run: its state, its exit code and the end of its log.',
    agent: true,
    reads: true,
    input: z.strictObject({ id }),
    output: receipt,
  },
  'run cancel': {
    description: 'End a recorded run and all that it started.',
    agent: true,
    despiteConfig: true,
    input: z.strictObject({ id }),
    output: receipt,
  },
} satisfies Record<string, Operation>;
