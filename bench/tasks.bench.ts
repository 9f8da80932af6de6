import { call } from '../src/client/call';
import { answer } from '../test/support/agents';
import { until, World } from '../test/support/world';
import { cliTime, clock, elapsed, nodeStart, type Report, sample } from './measure';

const stamp = (name: string): string => `echo $EPOCHREALTIME >>"$WORLD/$LAYBY_TASK.${name}"`;
const capAt = (until: string): string =>
  `echo "{\\"stop\\":\\"usage_capped\\",\\"until\\":\\"${until}\\"}" >"$LAYBY_RESULT"`;
const FAR = new Date(Date.now() + 86_400_000).toISOString();

function makeWorld(): World {
  const world = new World();
  const bash = (name: string, body: string): object => ({
    runtime: 'command',
    bin: world.write(`bin/${name}`, `#!/bin/bash\n${body}\n`, 0o755),
  });
  const once = (first: string): string =>
    `${stamp('start')}; mkdir "$WORLD/$LAYBY_TASK.once" 2>/dev/null && { ${first}; exit; }; echo x >x`;
  world.configure({
    pools: { agents: { capacity: 4 } },
    profiles: {
      ok: bash('ok', `${stamp('review')}; ${answer({ verdict: 'approved', summary: '', findings: [] })}`),
      dev: bash('dev', `${stamp('start')}; echo $LAYBY_TASK >x; sleep \${WORK:-0}; ${stamp('end')}`),
      stops: bash('stops', once(answer({ stop: 'billing' }))),
      brief: bash('brief', once(capAt('$RESET'))),
      capped: bash('capped', capAt(FAR)),
    },
  });
  return world;
}

export default async function tasks(report: Report): Promise<void> {
  const world = makeWorld();
  const { env, repo } = world;
  const timeOf = (id: string, name: string, index = 0): number => Number(world.lines(`${id}.${name}`)[index]) * 1000;
  const settle = (id: string): Promise<unknown> => call('task wait', { id }, { env });
  const add = async (developer: string, more: object = {}, cwd = repo): Promise<string> =>
    (await call('task add', { title: 'Bench', developer, reviewer: 'ok' }, { env: { ...env, ...more }, cwd })).task_id;

  async function rounds(label: string, cwd: string, targets: boolean): Promise<void> {
    const node = await nodeStart();
    const target = (times: number): object => (targets ? { target: times * node, note: `${times} × node` } : {});
    const adding = await sample(15, async () => {
      const before = clock();
      const id = await world.add('Bench', ['--developer', 'dev', '--reviewer', 'ok'], { cwd });
      await settle(id);
      return timeOf(id, 'start') - before;
    });
    report({ what: `task add to the agent's start, ${label}`, value: adding, unit: 'ms', ...target(4) });
    const resuming = await sample(15, async () => {
      const id = await add('stops', {}, cwd);
      await settle(id);
      const before = clock();
      await world.ok(['task', 'resume', id]);
      await settle(id);
      return timeOf(id, 'start', 1) - before;
    });
    report({ what: `task resume to the agent's start, ${label}`, value: resuming, unit: 'ms', ...target(4) });
    const handOff = await sample(9, async () => {
      const id = await add('dev', { WORK: '1.5' }, cwd);
      await settle(id);
      return timeOf(id, 'review') - timeOf(id, 'end');
    });
    report({ what: `developer's exit to the reviewer's start, ${label}`, value: handOff, unit: 'ms', ...target(1) });
  }

  const recovery = (): Promise<number> =>
    sample(3, async () => {
      await world.crash();
      return elapsed(() => world.ok(['task', 'list']));
    });

  try {
    const id = await add('dev');
    await settle(id);
    const node = await nodeStart();
    report({ what: 'node -e 0', value: node, unit: 'ms' });
    const reads = [['status'], ['task', 'show', id], ['task', 'list']];
    const small: number[] = [];
    for (const args of reads) {
      small.push(await cliTime(world, args));
      report({
        what: args.slice(0, 2).join(' '),
        value: small.at(-1) ?? 0,
        unit: 'ms',
        target: 2 * node,
        note: '2 × node',
      });
    }
    await rounds('1 file', repo, true);
    const files = Array.from({ length: 3000 }, (_, n) => [
      `src/${n % 50}/file-${n}.ts`,
      `export const value = ${n};\n`.repeat(50),
    ]);
    await rounds('3,000 files', world.makeRepo('large', Object.fromEntries(files)), false);

    const late = await sample(5, async () => {
      const reset = Date.now() + 2000;
      const capped = await add('brief', { RESET: new Date(reset).toISOString() });
      await settle(capped);
      return timeOf(capped, 'start', 1) - reset;
    });
    report({ what: "wake after a cap's reset", value: late, unit: 'ms late', target: 1000 });

    for (let n = 0; n < 100; n++) await add('capped');
    await until(async () =>
      (await call('status', {}, { env })).tasks.every(({ waiting }) => waiting?.reason === 'usage_cap'),
    );
    report({
      what: 'kill -9 of both to the first answer, 100 open tasks',
      value: await recovery(),
      unit: 'ms',
      target: 3000,
    });

    for (const { id: open } of (await call('status', {}, { env })).tasks)
      await call('task cancel', { id: open }, { env });
    for (let n = (await call('task list', { finished: 0 }, { env })).total; n < 1000; n += 8) {
      await Promise.all(Array.from({ length: 8 }, () => add('dev').then(settle)));
    }
    for (const [index, args] of reads.entries()) {
      const what = `${args.slice(0, 2).join(' ')}, 1,000 finished tasks`;
      report({
        what,
        value: await cliTime(world, args),
        unit: 'ms',
        target: 2 * (small[index] ?? 0),
        note: '2 × empty',
      });
    }
    report({
      what: 'task list --all, 1,000 finished tasks',
      value: await cliTime(world, ['task', 'list', '--all']),
      unit: 'ms',
    });
    report({
      what: 'kill -9 of both to the first answer, 1,000 finished tasks',
      value: await recovery(),
      unit: 'ms',
      target: 3000,
    });
  } finally {
    await world.close();
  }
}
