// The four ways to an operation. Each throws if the call fails, so that no refusal is timed.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { PAGE_OPERATIONS } from '../../src/dashboard/wire';
import type { OperationName } from '../../src/operations';
import { findTool, requireTool } from '../../src/operations/catalog';
import { connectMcp } from '../../test/support/mcp';
import { siteAt } from '../../test/support/web';
import { ROOT, type World } from '../../test/support/world';

type Fields = Record<string, unknown>;

export interface Face {
  offers(operation: OperationName): boolean;
  call(operation: OperationName, input: Fields): Promise<unknown>;
  /** Runs a command as it is typed. Only the CLI can. */
  type?(args: string[]): Promise<void>;
  close?(): Promise<void>;
}

const POSITIONAL = ['id', 'ids', 'name', 'title', 'type', 'channel', 'question', 'choice', 'text', 'conditions'];

function wordsFor([key, value]: [string, unknown]): string[] {
  const flag = `--${key.replaceAll('_', '-')}`;
  const values = [value].flat().map((each) => (typeof each === 'string' ? each : JSON.stringify(each)));
  if (POSITIONAL.includes(key)) return values;
  if (key === 'command') return ['--', ...values];
  return value === true ? [flag] : values.flatMap((each) => [flag, each]);
}

function cli(world: World): Face {
  async function type(args: string[]): Promise<void> {
    const { code, stderr } = await world.spawn(args).done;
    if (code !== 0) throw new Error(`layby ${args.join(' ')} exited ${code}: ${stderr}`);
  }
  return {
    type,
    offers: () => true,
    call(operation, input) {
      const args = [...operation.split(' '), ...Object.entries(input).flatMap(wordsFor)];
      // People read, so laying out the answer counts; what writes gives a receipt, which the next step needs.
      return findTool(operation)?.reads ? type(args) : world.ok(args);
    },
  };
}

async function mcp(world: World): Promise<Face> {
  const { client, use } = await connectMcp(world);
  return {
    offers: () => true,
    async call(operation, input) {
      const receipt = await use(requireTool(operation).name, input);
      if (receipt.isError) throw new Error(`${operation}: ${receipt.error}`);
      return receipt;
    },
    close: () => client.close(),
  };
}

function library(world: World): Face {
  const { createClient } = createRequire(join(ROOT, 'package.json'))('layby');
  const layby = createClient({ cwd: world.repo, env: world.env });
  return {
    offers: () => true,
    call: (operation, input) => layby[operation.replace(/ (.)/g, (_, letter) => letter.toUpperCase())](input),
  };
}

async function dashboard(world: World): Promise<Face> {
  const site = siteAt((await world.ok(['dashboard', '--no-open'])).url);
  /** The page has its tasks from the first line of the feed. */
  async function listTasks(): Promise<unknown> {
    const { body } = await fetch(`${site.origin}/api/feed`, { headers: { authorization: `Bearer ${site.token}` } });
    let line = '';
    for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      line += text;
      if (text.includes('\n')) break;
    }
    return JSON.parse(line.slice(0, line.indexOf('\n')));
  }
  return {
    offers: (operation) => ['task list', ...PAGE_OPERATIONS].includes(operation),
    async call(operation, input) {
      if (operation === 'task list') return listTasks();
      const answer = await site.call(operation, input);
      if (!answer.result) throw new Error(`${operation}: ${JSON.stringify(answer)}`);
      return answer.result;
    },
  };
}

export const FACES: Record<string, (world: World) => Face | Promise<Face>> = { CLI: cli, MCP: mcp, library, dashboard };
