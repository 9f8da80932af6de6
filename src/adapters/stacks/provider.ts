import type { StackDefinition } from '../../config/stack-definition';
import type { Lease } from '../../domain/lease/lease';
import type { Env } from '../../domain/process';

/** A lease's stack, as a provider sees it. */
export interface Stack {
  lease: Lease;
  definition: StackDefinition;
  /** Where its commands run: the worktree, or a folder in the home once that is gone. */
  cwd: string;
  /** The asker's environment, with the connection. */
  env: Env;
  /** Ends a helper that is still running when the time is up or the lease ends. */
  signal?: AbortSignal;
}

/** A look at a stack that was started. */
export interface StackStatus {
  /** Its parts that run. It is healthy while all that ran when it came up still do. */
  running: string[];
  /** Why it is not usable yet. */
  starting?: string;
  /** Why it never will be. */
  broken?: string;
}

/** One way to make a stack. Ports, `ready`, marked processes, time limits and logs are the same for all, and not here. */
export interface Provider {
  /** Variables that get a port, besides the definition's own. */
  ports: string[];
  /** The files that are part of the definition. Throws if one is missing. */
  files(definition: StackDefinition, dir: string): string[];
  /** The commands that start and end it. They run detached, with their output in a log. */
  up(stack: Stack): Promise<string[]>;
  down(stack: Stack): Promise<string[] | undefined>;
  status(stack: Stack): Promise<StackStatus>;
  /** Variables that are known only once it is up. */
  connection?(stack: Stack): Promise<Env>;
  /** The Docker label whose value is the lease's project. */
  label?: string;
}
