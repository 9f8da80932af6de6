import { until } from '../../support/world';
import { type GitHubWorld, githubWorld } from '../support/github-world';

let it: GitHubWorld;
beforeAll(async () => {
  it = await githubWorld();
});
afterAll(() => it.close());

const intake = async () => (await it.world.query('intake list')).intakes[0];
const tasks = async () => (await it.world.query('task list')).tasks;
const taskOf = ({ url }) => until(async () => (await tasks()).find(({ issue }) => issue.url === url));

test("only a writer's label counts, with the text as it stood then, and once", async () => {
  const { github, world } = it;
  const open = (title, by?) => github.label(github.openIssue(title, 'As labelled.'), 'Agent', by);
  const [triaged] = [open('Triaged', 'triager'), open('From a form', 'stranger'), open('By a bot', 'helper[bot]')];
  const erased = github.editIssue(open('Erased'), { body: 'Something else.' });
  erased.revisions[1].deletedAt = erased.updatedAt;
  const edited = github.editIssue(open('Edited'), { title: 'Renamed', body: 'Something else.' });
  github.openPull({ branch: 'main', labels: ['Agent'] });
  const { code, receipt } = await world.run(['intake', 'add', '--label', 'agnet']);
  expect([code, receipt.error]).toEqual([11, expect.stringContaining('gh label create agnet')]);
  await world.ok(['intake', 'add', '--label', 'agent', '--deliver', 'branch']);

  const task = await world.reaches((await taskOf(edited)).id, 'done');
  expect(task).toMatchObject({ title: 'Edited', body: 'As labelled.' });
  expect((await intake()).ignored.map(({ reason }) => reason)).toEqual(
    [/triager, who has no write/, /stranger, who has no write/, /by a program/, /apply it again/].map(
      expect.stringMatching,
    ),
  );

  await world.query('prune', { ids: [task.id] });
  await world.crash(['daemon']);
  for (const issue of [edited, triaged]) github.label(github.unlabel(issue, 'Agent'), 'Agent');
  await world.reaches((await taskOf(triaged)).id, 'done');
  expect(await tasks()).toHaveLength(2);
  await world.query('intake remove', { id: 'agent' });
});

test('issues on every page wait their turn, and a closed one parks its task', async () => {
  const { github, world } = it;
  github.labels.push('many');
  const issues = Array.from({ length: 102 }, (_, index) => github.label(github.openIssue(`Issue ${index}`), 'many'));
  github.ci = () => [{ name: 'unit', state: 'IN_PROGRESS' }];
  await world.query('intake add', { label: 'many', max_open: 1, auto_merge: true });
  const { id } = await world.reaches((await taskOf(issues[0])).id, 'ci');
  expect((await intake()).waiting).toHaveLength(101);

  for (const issue of issues.slice(0, -1)) issue.closed = true;
  expect((await world.reaches(id, 'needs_human')).action.reason).toContain(`#${issues[0].number} was closed`);
  github.ci = it.ci;
  await world.query('task cancel', { id });
  const merged = await world.reaches((await taskOf(issues.at(-1))).id, 'done');
  expect(merged.events.map(({ type }) => type)).not.toContain('parked');
});
