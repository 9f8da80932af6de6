/** Every way a command can fail, with its exit code. */
export const EXIT = {
  deadline: 2,
  unauthenticated: 3,
  invalid: 4,
  unreachable: 5,
  lease_failed: 6,
  internal: 7,
  teardown_unproven: 8,
  lease_lost: 9,
  not_allowed: 10,
  not_found: 11,
  yielded: 12,
} as const;

export type FailureKind = keyof typeof EXIT;

export interface FailureDetails {
  /** The receipt's `code`; the kind in capitals by default. */
  code?: string;
  /** The command to type next. */
  recovery?: string;
  /** Further receipt fields. */
  fields?: Record<string, unknown>;
}

/** A failure as plain data, for the socket and for workflow verdicts. */
export interface Failure extends FailureDetails {
  kind: FailureKind;
  message: string;
}

/** A failure that a user can act on: one sentence, and what to do about it. */
export class LaybyError extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly details: FailureDetails = {},
  ) {
    super(message);
    this.name = 'LaybyError';
  }

  /** The CLI's bundle has a copy of this class, and `serve` loads the daemon's beside it. */
  static [Symbol.hasInstance](value: unknown): boolean {
    return (value as Error | undefined)?.name === 'LaybyError';
  }

  static from({ kind, message, ...details }: Failure): LaybyError {
    return new LaybyError(kind, message, details);
  }
}

/** A problem with one field of an input or, if the path is empty, with the whole input. */
export interface InputProblem {
  path: (string | number)[];
  text: string;
}

export const describeProblems = (
  problems: InputProblem[],
  nameOf = (path: InputProblem['path']): string => path.join('.'),
): string => problems.map(({ path, text }) => (path.length > 0 ? `${nameOf(path)}: ${text}.` : `${text}.`)).join(' ');

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function toFailure(error: unknown): Failure {
  if ((error as { code?: unknown } | undefined)?.code === 'ENOSPC')
    return {
      kind: 'unreachable',
      code: 'DISK_FULL',
      message: `The disk is full; free some space (${messageOf(error)}).`,
    };
  if (error instanceof LaybyError) return { kind: error.kind, message: error.message, ...error.details };
  return { kind: 'internal', message: messageOf(error), recovery: 'layby logs' };
}
