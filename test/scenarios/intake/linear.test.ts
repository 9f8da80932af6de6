import { APPROVE, DEVELOP, waitForFile } from '../../support/agents';
import { Linear } from '../../support/linear';
import { until, World } from '../../support/world';

const world = new World();
let linear: Linear;
beforeAll(async () => {
  linear = await Linear.start();
  Object.assign(world.env, linear.env);
  world.configure({
    polling: { interval: 0 },
    profiles: { dev: world.agent('dev', `${waitForFile('go')}; ${DEVELOP}`), ok: world.agent('ok', APPROVE) },
  });
  world.write('repo/layby.yaml', 'task: { developer: dev, reviewer: ok }\n');
});
afterAll(() => world.close().then(() => linear.stop()));

const intake = async () => (await world.query('intake list')).intakes[0];
const tasks = async () => (await world.query('task list')).tasks;

test("a member's label makes one task of an issue, within the limit, and taking it off parks the task", async () => {
  const open = (title, by?) => linear.label(linear.openIssue(title, { description: 'As labelled.' }), by);
  open('By a guest', 'guest');
  open('By an integration');
  linear.edit(open('Edited', 'member'), { description: 'Something else.' });
  const first = linear.edit(open('First', 'member'), { title: 'Renamed' });
  open('Second', 'member');
  await expect(world.query('intake add', { label: 'agnet', team: 'eng' })).rejects.toThrow(/has no label "agnet"/);
  await world.ok(['intake', 'add', '--label', 'agent', '--team', 'eng', '--max-open', '1', '--body', 'Be brief.']);

  await until(async () => (await intake()).ignored.length === 3);
  expect(await intake()).toMatchObject({
    waiting: ['ENG-5'],
    ignored: [/guest, who has no write access/, /by a program/, /apply it again/].map((reason) => ({
      reason: expect.stringMatching(reason),
    })),
  });
  const [{ id }] = await tasks();
  expect(await world.task(id)).toMatchObject({ title: 'First', body: 'Be brief.\n\nAs labelled.' });

  await world.reaches(id, ({ running }) => running);
  linear.unlabel(first);
  expect((await world.reaches(id, 'needs_human')).action.reason).toContain('ENG-4 no longer has the label');
  world.write('go', '');
  await world.query('task resume', { id });
  await world.reaches(id, 'done');

  linear.label(first, 'member');
  await world.query('intake remove', { id: 'Agent' });
  await world.query('intake add', { label: 'agent', tracker: 'linear' });
  await until(async () => (await intake()).ignored.length === 3);
  expect((await tasks()).map(({ title }) => title)).toEqual(['First', 'Second']);

  await world.query('intake remove', { id: 'agent' });
  expect((await world.query('intake list')).intakes).toEqual([]);
});
