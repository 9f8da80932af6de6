import { LaybyError } from '../domain/errors';
import type { Tool } from '../operations/catalog';
import { type CallOptions, call } from './call';

/** The deadline of a waiting tool, from its `timeout` input or the schema's default. */
function deadlineOf({ waits, input }: Tool, given: unknown): number | undefined {
  if (!waits) return undefined;
  const { timeout } = (input.safeParse(given ?? {}).data ?? {}) as { timeout?: unknown };
  return typeof timeout === 'number' ? Date.now() + timeout : Number.POSITIVE_INFINITY;
}

/** A call from MCP, `layby call` or the library. Errors point to the tool's help, since CLI flags do not apply. */
export function callTool(tool: Tool, input: unknown, options: CallOptions): Promise<object> {
  return call(tool.operation, input as never, { ...options, deadline: deadlineOf(tool, input) }).catch((error) => {
    if (error instanceof LaybyError && error.details.recovery === `layby ${tool.operation} --help`)
      error.details.recovery = `layby help ${tool.name}`;
    throw error;
  });
}
