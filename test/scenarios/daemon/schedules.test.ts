import { Client, Connection } from '@temporalio/client';
import { until, World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

test("a Temporal Schedule fires on the embedded server, and goes on after the server's death", async () => {
  const { address, namespace } = (await world.ok(['start'])).temporal;
  const connection = await Connection.connect({ address });
  const schedule = await new Client({ connection, namespace }).schedule.create({
    scheduleId: 'often',
    spec: { intervals: [{ every: '1s' }] },
    policies: { overlap: 'ALLOW_ALL' },
    action: { type: 'startWorkflow', workflowType: 'other', taskQueue: 'other' },
  });
  const firesAfter = (time: number) =>
    until(async () => {
      const described = await schedule.describe().catch(() => undefined);
      return described?.info.recentActions.find(({ scheduledAt }) => scheduledAt.getTime() > time);
    }, 'the schedule to fire');

  await firesAfter(0);
  await world.crash(['temporal']);
  const { action } = await firesAfter(Date.now());
  await connection.close();
  expect(action.workflow.workflowId).toMatch(/^often-workflow-/);
  expect((await world.ok(['task', 'list'])).total).toBe(0);
});
