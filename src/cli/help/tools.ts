import type { z } from 'zod';
import { inputSchemaOf, type Tool } from '../../operations/catalog';
import { indent, next, paint, table } from '../terminal';

type Schema = z.core.JSONSchema.JSONSchema;

export const factsOf = (tool: Tool): object => {
  const { name, operation, description, agent = false, waits = false, reads = false } = tool;
  return { name, operation, description, agent, waits, reads, input_schema: inputSchemaOf(tool) };
};

export const renderTools = (tools: Tool[]): string =>
  `${table(
    tools.map(({ name, agent, description }) => [name, agent ? 'yes' : 'no', description]),
    ['TOOL', 'IN A TASK', 'DOES'],
  )}\n${next('layby help TOOL')}`;

function typeOf({ enum: words, anyOf, type, items }: Schema): string {
  if (words) return words.join('|');
  if (anyOf) return anyOf.map(typeOf).join('|');
  if (type === 'array') return `${typeOf((items ?? {}) as Schema).replace(/.*\|.*/, '($&)')}[]`;
  return [type ?? 'any'].flat().join('|');
}

export function renderTool(tool: Tool): string {
  const { properties, required = [] } = inputSchemaOf(tool);
  const rows = Object.entries(properties).map(([name, schema]) => [
    name,
    typeOf(schema),
    required.includes(name) ? 'required' : 'default' in schema ? `default ${JSON.stringify(schema.default)}` : '',
    schema.description ?? '',
  ]);
  const example = JSON.stringify(
    Object.fromEntries(required.map((name) => [name, properties[name]?.type === 'array' ? ['…'] : '…'])),
  );
  return [
    `${paint('bold', tool.name)}  ${tool.description}${tool.agent ? '' : ' Not offered inside a task.'}`,
    indent(table(rows) || 'It takes no arguments.'),
    next(`layby call ${tool.name}${required.length > 0 ? ` --json-args '${example}'` : ''}`),
  ].join('\n\n');
}
