import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { failureReceipt, fitReceipt, type Receipt } from '../client/receipt';
import type { Progress } from '../domain/caller';
import { LaybyError, toFailure } from '../domain/errors';
import { toJson } from '../domain/text';
import { isInsideTask } from '../home/inside-task';
import { findTool, requireTool } from '../operations/catalog';
import { BUILD } from '../system/build';
import { Calls, KEEP_WAITING, type Listener } from './calls';
import { listTools } from './listing';

const INSTRUCTIONS = `layby queues locks and stacks, runs tasks, and waits for you at no cost. Ask once; never poll.
Each result is a receipt: read "outcome", and after a failure "recovery", where a command such as "layby lock list" is the tool lock_list.
On the code STILL_WAITING, call ${KEEP_WAITING}. On the code YIELD, end your turn: you will be resumed with the result.`;

/** Clients refuse or cut a result of much more than this. */
const LARGEST_RESULT = 65_536;
/** Truncating a log page would lose lines before its cursor, so a smaller page is requested. */
const LARGEST_PAGE = 40_000;
/** Some clients give up on a call that has been silent for a while. */
const KEEPALIVE_MS = 20_000;

function resultOf(whole: Receipt): CallToolResult {
  const receipt = fitReceipt(whole, LARGEST_RESULT);
  const isError = receipt.outcome !== 'ok' && receipt.outcome !== 'queued';
  return { content: [{ type: 'text', text: toJson(receipt) }], structuredContent: receipt, isError };
}

function directoryOf(cwd: unknown): string {
  if (typeof cwd === 'string' && statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return resolve(cwd);
  throw new LaybyError('invalid', `cwd: ${JSON.stringify(cwd)} is not a directory.`);
}

/** Serves the table of operations on standard input and output, until the client hangs up. */
export async function serveMcp(patienceMs: number): Promise<never> {
  const insideTask = isInsideTask();
  const calls = new Calls(patienceMs);
  const server = new Server(
    { name: 'layby', version: BUILD.version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );

  async function answer(name: string, given: Record<string, unknown>, listener: Listener): Promise<Receipt> {
    if (name === KEEP_WAITING) return calls.resume(String(given.handle), listener);
    const tool = requireTool(name);
    if (tool.operation === 'task logs')
      given.max_bytes = Math.min(Number(given.max_bytes ?? LARGEST_PAGE), LARGEST_PAGE);
    if (insideTask) return calls.make(tool, given, process.cwd(), listener);
    const { cwd = '.', ...input } = given;
    return calls.make(tool, input, directoryOf(cwd), listener);
  }

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools(insideTask) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const progressToken = params._meta?.progressToken;
    let [progress, message] = [0, 'Waiting.'];
    const onProgress = ({ text = message }: Progress): void => {
      message = text;
      if (progressToken === undefined) return;
      const notification = { progressToken, progress: ++progress, message };
      sendNotification({ method: 'notifications/progress', params: notification }).catch(() => {});
    };
    const keepalive = setInterval(onProgress, KEEPALIVE_MS, {});
    const receipt = await answer(params.name, params.arguments ?? {}, { signal, onProgress }).catch((error) =>
      failureReceipt(findTool(params.name)?.operation ?? params.name, toFailure(error)),
    );
    clearInterval(keepalive);
    return resultOf(receipt);
  });

  // Open calls end with the process, and the daemon holds their places.
  process.stdin.on('end', () => process.stdout.write('', () => process.exit(0)));
  process.stdout.on('error', () => process.exit(0));
  await server.connect(new StdioServerTransport());
  return new Promise<never>(() => {});
}
