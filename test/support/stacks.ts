// Stacks for tests, and ways to look at them.
import { until, type World } from './world';

/** Answers "ok" on $PORT until its world is gone. */
const SERVER = `const { existsSync, writeFileSync } = require('fs');
require('http').createServer((_, response) => response.end('ok')).listen(process.env.PORT, '127.0.0.1', () =>
  writeFileSync(process.env.WORLD + '/' + process.env.LAYBY_LEASE + '.pid', String(process.pid)));
setInterval(() => existsSync(process.env.WORLD) || process.exit(), 500);
`;

/** Notes a step in `$WORLD/<lease>.steps`. */
export const step = (name: string) => `echo ${name} >>"$WORLD/$LAYBY_LEASE.steps"`;

/** A stack with no process. */
export const bare = (more: object = {}) => ({ up: step('up'), down: step('down'), ...more });

/** A real server in the background, which only the sweep ends. */
export function served(world: World, more: object = {}) {
  world.write('server.js', SERVER);
  const started = 'until [ -s "$WORLD/$LAYBY_LEASE.pid" ]; do sleep 0.02; done';
  return bare({ ports: ['PORT'], up: `${step('up')}; node "$WORLD/server.js" & ${started}`, ...more });
}

/** Repositories that each have a `layby.yaml` with these stacks, as options for the world's commands. */
export function projects(world: World) {
  let made = 0;
  return (stacks: object, files: Record<string, string> = {}, settings: object = {}) => ({
    cwd: world.makeRepo(`project-${++made}`, { 'layby.yaml': { stacks, ...settings }, ...files }),
  });
}

/** The lease's receipt once it is in this state. */
export const leaseIn = (world: World, id: string, state: string) =>
  until(async () => {
    const receipt = await world.query('stack status', { id });
    return receipt.state === state && receipt;
  }, `the lease ${id} to be ${state}`);

/** The open lease of a worktree, once it has one in this state. */
export const leaseOf = (world: World, { cwd }: { cwd: string }, state: string) =>
  until(async () => {
    const { leases } = await world.query('stack list');
    return leases.find((lease) => lease.worktree === cwd && lease.state === state);
  }, `a lease of ${cwd} that is ${state}`);
