// Temporal's retention is stood in for by the deletion that it ends in.
import { existsSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { APPROVE, capFor, DEVELOP, onFirstRun, waitForFile } from '../../support/agents';
import { until, World } from '../../support/world';

const world = new World();
beforeAll(() => {
  const profiles = {
    dev: world.agent('dev', DEVELOP),
    rev: world.agent('rev', APPROVE),
    capped: world.agent('capped', `${onFirstRun(capFor(3600))}\n${DEVELOP}`),
    asks: world.agent(
      'asks',
      `${onFirstRun(`layby ask --wait "Which colour?"; touch "$WORLD/asked"; ${waitForFile('never')}`)}\n${DEVELOP}`,
    ),
  };
  world.configure({ profiles, history: { tidy_every: '1s' } });
});
afterAll(() => world.close());

const add = (developer: string, ...flags: string[]) =>
  world.add('Work', ['--developer', developer, '--reviewer', 'rev', ...flags]);

/** Deletes these workflows, and leaves the daemon stopped. */
async function expire(...workflowIds: string[]) {
  const { address, namespace } = (await world.ok(['status'])).temporal;
  const connection = await Connection.connect({ address });
  const { workflowService: service } = connection;
  for (const workflowId of workflowIds) {
    const query = `WorkflowId = '${workflowId}'`;
    const count = async (more = '') =>
      Number((await service.countWorkflowExecutions({ namespace, query: query + more })).count);
    await until(() => count(" AND ExecutionStatus = 'Completed'"));
    await service.deleteWorkflowExecution({ namespace, workflowExecution: { workflowId } });
    await until(async () => (await count()) === 0);
  }
  await connection.close();
  await world.ok(['stop']);
}

test('a task goes on after dependencies whose records have expired, and prune finds their worktrees', async () => {
  const [kept, lost] = [await add('dev', '--wait'), await add('dev', '--wait')];
  const slow = await add('capped');
  await world.reaches(slow, 'usage_cap');
  const [lucky, unlucky] = [
    await add('dev', '--after', slow, '--after', kept),
    await add('dev', '--after', slow, '--after', lost),
  ];
  const { worktree, branch } = await world.task(kept);
  await expire(`task/${kept}`, `task/${lost}`);
  // As in a home that an earlier layby left.
  rmSync(join(world.home, 'kept', `task-${lost}.json`));

  await world.ok(['account', 'clear', 'capped']);
  expect(readdirSync((await world.reaches(lucky, 'done')).worktree)).toContain(`work-${kept}.txt`);
  expect((await world.reaches(unlucky, 'needs_human')).action.reason).toContain('its record has expired');
  await world.ok(['task', 'resume', unlucky]);
  await world.reaches(unlucky, 'done');
  await until(() => readdirSync(join(world.home, 'kept')).length === 0);

  const longAgo = new Date(Date.now() - 400 * 86_400_000);
  utimesSync(worktree, longAgo, longAgo);
  expect((await world.ok(['prune', '--older-than', '1d'])).removed).toMatchObject([
    { task_id: kept, worktree, branch },
  ]);
  expect([existsSync(worktree), world.git(world.repo, 'branch', '--list', branch)]).toEqual([false, branch]);
});

test('an answer that expired while its task was parked still reaches the agent', async () => {
  const id = await add('asks');
  await until(() => existsSync(join(world.dir, 'asked')));
  const [{ request_id }] = (await world.ok(['inbox'])).inbox;
  await world.ok(['task', 'park', id, '--now']);
  await world.ok(['answer', request_id, 'Turquoise']);
  await expire(`question/${request_id}`);
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, 'done');
  expect(world.read(`${id}.developer.prompt`)).toContain('Turquoise');
});
