// The home is on a disk that loses all that has not been written out. One repository is on it too, and one is not.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CuttableDisk } from '../../chaos/cuttable-disk';
import { writeAtomic } from '../../src/system/files';
import { APPROVE, TRACE, waitForFile } from '../support/agents';
import { until, World } from '../support/world';

const world = new World();
const disk = CuttableDisk.mount(world.home) as CuttableDisk;
// Only root can mount one.
const whereItMay = typeof disk === 'string' ? test.skip : test;

/** If this is the task's moment: waits until the cut is near, does `last`, and stays for the cut unless that exits. */
const at = (moment: string, last = ':') =>
  `if [ "$MOMENT" = ${moment} ] && mkdir "$WORLD/$LAYBY_TASK.there" 2>/dev/null; then
  ${waitForFile('$CUT')}; ${last}; touch "$WORLD/$LAYBY_TASK.ready"; ${waitForFile('never')}; fi`;

const SET_UP = '[ -d deps ] || { mkdir deps; echo library >deps/library; }; echo 1 >generated';
const WHOLE = 'for file in README.md .env deps/library generated; do [ -s $file ] || echo $file >>"$WORLD/empty"; done';
const COMMIT = 'git add committed && git -c user.name=A -c user.email=a@example.invalid commit -qm Mine';
const WORK = `echo 1 >committed; ${COMMIT}; echo 1 >loose; echo 1 >>"$WORLD/$LAYBY_TASK.worked"; : >meant; : >cleared`;
// What a later run does not write again shows what became of the first one's.
const DEVELOP = `${TRACE}; ${WHOLE}; ${at('develop', `echo 1 >only-once; ${WORK}`)}; ${at('exit', `${WORK}; exit`)}; ${WORK}`;

let repos: string[];
beforeAll(() => {
  if (typeof disk === 'string') return;
  const review = `${at('review')}; [ -s loose ] || echo review >>"$WORLD/empty"; ${APPROVE}`;
  world.configure({
    pools: { agents: { capacity: 20 } },
    profiles: { dev: world.agent('dev', DEVELOP), rev: world.agent('rev', review) },
  });
  const settings = {
    copy: ['.env'],
    setup: `${at('setup', SET_UP)}; ${SET_UP}`,
    check: `${WHOLE}; ${at('check', 'echo 1 >report; rm loose; echo 1 >loose')}`,
    task: { developer: 'dev', reviewer: 'rev' },
  };
  repos = ['elsewhere', 'home/project'].map((name) => {
    const repo = world.makeRepo(name, { 'layby.yaml': settings, '.gitignore': 'deps/\n', cleared: '1\n' });
    world.write(`${repo}/.env`, 'SECRET=1\n');
    return repo;
  });
  disk.flush();
});
afterAll(async () => {
  await world.reboot();
  if (typeof disk !== 'string') disk.unmount();
  await world.close();
});

const addAt = (moments: string[], CUT: string) =>
  Promise.all(repos.flatMap((cwd) => moments.map((MOMENT) => world.add(MOMENT, [], { cwd, env: { MOMENT, CUT } }))));
const allHave = (ids: string[], sign: string) =>
  until(() => ids.every((id) => existsSync(join(world.dir, `${id}.${sign}`))));

/** With `names`, the disk has the latest files' names, but not their content. */
async function cut(names: boolean) {
  await world.reboot();
  if (names) writeAtomic(join(world.home, 'journal-commit'), '');
  disk.cut();
}

async function expectWhole(ids: string[]) {
  for (const id of ids) {
    const { repo, branch, action, title } = await world.reaches(id, (task) => task.finished_at || task.action);
    const changes = world.git(repo, 'diff', '--numstat', 'main', branch).replaceAll('\t', ' ').split('\n');
    // The kernel may have written that one out by itself.
    expect([title, action, changes.filter((line) => line !== '1 0 only-once')]).toEqual([
      title,
      null,
      ['0 1 cleared', '1 0 committed', '1 0 loose', '0 0 meant'],
    ]);
  }
  expect(world.lines('empty')).toEqual([]);
  for (const repo of repos) world.git(repo, 'fsck');
}

whereItMay('tasks that are cut in setup, development, check and review finish whole', async () => {
  const ids = await addAt(['setup', 'develop', 'check', 'review'], 'first');
  await allHave(ids, 'there');
  world.write('first', '');
  await allHave(ids, 'ready');
  await cut(true);
  await expectWhole(ids);
});

whereItMay('a developer that exited just before the cut, with no daemon to see it, is not run again', async () => {
  const ids = await addAt(['exit'], 'second');
  await allHave(ids, 'there');
  await world.crash(['daemon']);
  world.write('second', '');
  await until(() => ids.every((id) => world.read(`home/tasks/${id}/runs/00002-developer/exit`)));
  await until(() =>
    ids.every(
      (id) =>
        !world.processes().some(({ pid }) => `${pid}\n` === world.read(`home/tasks/${id}/runs/00002-developer/pid`)),
    ),
  );
  await cut(true);
  await expectWhole(ids);
  expect(ids.map((id) => world.lines(`${id}.worked`).length)).toEqual([1, 1]);
});

whereItMay(
  'a task, a lock and a run that were confirmed just before the cut are there, and so is a branch that was done',
  async () => {
    const { run_id } = await world.ok(['run', '--', 'echo', 'said']);
    for (const repo of repos) world.git(repo, 'commit', '-q', '--allow-empty', '-m', 'The base');
    const ids = await addAt(['none'], '');
    const { ticket } = await world.ok(['lock', 'acquire', 'kept']);
    await cut(false);
    expect((await world.ok(['lock', 'acquire', 'kept'])).ticket).toBe(ticket);
    expect(await world.ok(['run', 'show', run_id])).toMatchObject({ state: 'passed', log_tail: 'said' });
    for (const id of ids) await world.reaches(id, 'done');
    await cut(true);
    await expectWhole(ids);
    expect(readdirSync(join(world.home, 'worktrees')).filter((name) => name.includes('orphaned'))).toEqual([]);
  },
);
