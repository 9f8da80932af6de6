import type { StackDefinition } from '../../config/stack-definition';
import type { Lease } from '../../domain/lease/lease';
import type { Env } from '../../domain/process';

/** A lease's stack, as a provider sees it. */
export interface Stack {
  lease: Lease;
  definition: StackDefinition;
  /** Where its commands run: the worktree, or a folder in the home once that is gone. */
  cwd: string;
  /** The caller's environment, plus the connection variables. */
  env: Env;
  /** Kills a helper command that is still running at the timeout or when the lease ends. */
  signal?: AbortSignal;
}

/** The current status of a started stack. */
export interface StackStatus {
  /** Its running components. It is healthy while all those that ran when it came up are still running. */
  running: string[];
  /** Why it is not usable yet. */
  starting?: string;
  /** Why it will never be usable. */
  broken?: string;
}

/** One way to run a stack. Ports, `ready`, marked processes, timeouts and logs are handled outside the provider. */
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
