// The table of operations as tools: what MCP, `layby call` and `layby help` offer.
import { z } from 'zod';
import { LaybyError } from '../domain/errors';
import { type OperationName, operations } from './index';
import type { Operation } from './operation';

export interface Tool extends Operation {
  /** `task_add` for `task add`: a tool's name can hold no space. */
  name: string;
  operation: OperationName;
}

export interface InputSchema {
  type: 'object';
  properties: Record<string, z.core.JSONSchema.JSONSchema>;
  required?: string[];
}

const toolName = (words: string): string => words.trim().toLowerCase().replace(/\W+/g, '_');

export const tools: Tool[] = Object.entries<Operation>(operations)
  .filter(([, { internal }]) => !internal)
  .map(([operation, facts]) => ({ ...facts, name: toolName(operation), operation: operation as OperationName }));

export const findTool = (words: string): Tool | undefined => tools.find(({ name }) => name === toolName(words));

export function requireTool(words: string): Tool {
  const tool = findTool(words);
  if (tool) return tool;
  throw new LaybyError('invalid', `There is no tool "${words}".`, { recovery: 'layby help --tools' });
}

export function inputSchemaOf({ input }: Tool): InputSchema {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  return { properties: {}, ...schema } as InputSchema;
}
