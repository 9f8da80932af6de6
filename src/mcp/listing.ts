import type { Tool as ListedTool } from '@modelcontextprotocol/sdk/types.js';
import { inputSchemaOf, type Tool, tools } from '../operations/catalog';
import { KEEP_WAITING } from './calls';

const CWD = { type: 'string', description: "The repository or worktree to act for; by default the server's own" };

const keepWaiting: ListedTool = {
  name: KEEP_WAITING,
  description: 'Go on waiting for a call that answered STILL_WAITING, and get its result.',
  inputSchema: { type: 'object', properties: { handle: { type: 'string' } }, required: ['handle'] },
  annotations: { readOnlyHint: true },
};

function toListedTool(tool: Tool, insideTask: boolean): ListedTool {
  const schema = inputSchemaOf(tool);
  // A desktop client starts its servers in no repository at all.
  const cwd = !insideTask && (!tool.reads || 'owner' in schema.properties);
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: { ...schema, properties: { ...schema.properties, ...(cwd && { cwd: CWD }) } },
    annotations: { readOnlyHint: Boolean(tool.reads) },
  };
}

export const listTools = (insideTask: boolean): ListedTool[] => [
  ...tools.filter(({ agent }) => agent || !insideTask).map((tool) => toListedTool(tool, insideTask)),
  keepWaiting,
];
