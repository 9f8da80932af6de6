// The package's library: the table of operations as typed methods.
import type { Input, OperationName, Output } from '../operations';
import { tools } from '../operations/catalog';
import type { CallOptions } from './call';
import { callTool } from './call-tool';

export type { Progress } from '../domain/caller';
export { EXIT, type FailureKind, LaybyError } from '../domain/errors';
export type { InboxItem, Task, TaskRow } from '../domain/task/task';
export type { Input, OperationName, Output };

export type Options = Omit<CallOptions, 'deadline'>;

type Table = typeof import('../operations').operations;
type PublicOperation = {
  [Name in OperationName]: Table[Name] extends { internal: true } ? never : Name;
}[OperationName];
type MethodName<Words extends string> = Words extends `${infer First} ${infer Rest}`
  ? `${First}${Capitalize<MethodName<Rest>>}`
  : Words;
type Method<Name extends OperationName> =
  Record<never, never> extends Input<Name>
    ? (input?: Input<Name>, options?: Options) => Promise<Output<Name>>
    : (input: Input<Name>, options?: Options) => Promise<Output<Name>>;

/** A method for each operation: `taskAdd` is `layby task add`. A failure is thrown as a `LaybyError`. */
export type Layby = { [Name in PublicOperation as MethodName<Name>]: Method<Name> };

/** A client whose calls all have these options, such as the `cwd` of a repository or an `env` with `LAYBY_HOME`. */
export function createClient(defaults: Omit<Options, 'request'> = {}): Layby {
  const methods = tools.map((tool) => [
    tool.operation.replace(/ (.)/g, (_space, letter: string) => letter.toUpperCase()),
    (input: object = {}, options: Options = {}): Promise<unknown> => callTool(tool, input, { ...defaults, ...options }),
  ]);
  return Object.fromEntries(methods);
}

/** The client for this process's own directory and environment. */
export const layby: Layby = createClient();
