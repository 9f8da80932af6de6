import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { World } from './world';

/** Runs `temporal workflow VERB` on one of a world's workflows, as an operator would. */
export async function temporalCli(world: World, verb: string, workflowId: string, ...more: string[]) {
  const { address, namespace } = (await world.ok(['start'])).temporal;
  const args = ['workflow', verb, '-w', workflowId, '--address', address, '--namespace', namespace, ...more];
  const options = { env: world.env, maxBuffer: 2 ** 28 };
  return (await promisify(execFile)(process.env.LAYBY_TEST_TEMPORAL as string, args, options)).stdout;
}

export const eventsOf = async (world: World, workflowId: string) =>
  JSON.parse(await temporalCli(world, 'show', workflowId, '-o', 'json')).events;
