import { join } from 'node:path';
import { isFinished, type TaskRow } from '../../src/domain/task/task';
import type { World } from '../../test/support/world';
import type { Dice } from '../dice';
import { STACK } from '../programs';
import type { Stage } from '../stage';

const OPEN_TASKS = 6;
const NOT_NOW = 10;

/** The repository whose tasks land. */
export const LANDING_REPO = 'landing';

const SET_UP = { check: 'check', setup: 'set-up', copy: ['.env'] };

/** The settings of each repository, by its path. One shares the home's disk, and so its power cuts. */
export const REPOS: Record<string, object> = {
  plain: SET_UP,
  stacked: { check: 'check', stacks: { db: STACK }, task: { stack: 'db' } },
  'home/project': SET_UP,
  [LANDING_REPO]: SET_UP,
};

export function makeRepos(world: World): void {
  for (const [name, settings] of Object.entries(REPOS)) {
    world.makeRepo(name, {
      'layby.yaml': settings,
      '.gitignore': 'deps/\n.ledger\n',
      ...(name === LANDING_REPO && { 'ledger-developer': 'first\n' }),
    });
    world.write(`${name}/.env`, 'SECRET=1\n');
  }
}

async function add(stage: Stage, dice: Dice, cwd: string): Promise<void> {
  const env = {
    CHAOS_SECONDS: String(dice.between(1, 8) / 10),
    CHAOS_ROUNDS: dice.oneIn(3) ? '2' : '1',
    CHAOS_CAP: dice.pick(['developer', 'reviewer', '', '']) as string,
    CHAOS_RED: dice.oneIn(4) ? '1' : '',
    CHAOS_YIELD: dice.oneIn(4) ? '1' : '',
  };
  const deliver = cwd.endsWith(LANDING_REPO) && dice.oneIn(2) ? 'land' : 'branch';
  const added = await stage.cli(
    ['task', 'add', 'Work', '--developer', 'first', '--reviewer', 'second', '--deliver', deliver],
    { cwd, env },
  );
  if (added) stage.note('added', added.receipt.task_id);
}

async function operate(stage: Stage, verb: string, id: string, ...more: string[]): Promise<void> {
  const result = await stage.cli(['task', verb, id, ...more], {}, [0, NOT_NOW]);
  if (result?.code === 0) stage.note('did', `operator's ${verb}`);
}

function meddle(stage: Stage, dice: Dice, id: string): Promise<void> {
  const swap = ['swap', dice.oneIn(2) ? '--developer' : '--reviewer', dice.oneIn(2) ? 'first' : 'second'];
  const [verb = '', ...more] = dice.pick([['park'], ['park', '--now'], ['resume'], swap]) ?? [];
  return operate(stage, verb, id, ...more);
}

function answer(stage: Stage, { id, action }: TaskRow): Promise<void> {
  stage.note('asked', id, action?.type ?? '', action?.reason ?? '');
  return operate(stage, 'resolve', id, action?.type === 'attempts_exhausted' ? 'retry' : 'resume');
}

/** Keeps a few tasks going, meddles with them, and tells each that asks for a person to go on. */
export async function operator(stage: Stage, dice: Dice): Promise<void> {
  const repos = [...Object.keys(REPOS), LANDING_REPO].map((name) => join(stage.world.dir, name));
  for (; ; await dice.pause(300, 900)) {
    const open = (await stage.peek('task list', {}))?.tasks.filter((task) => !isFinished(task));
    if (!open) continue;
    if (!stage.open && open.length === 0) return;
    await Promise.all([
      ...open.filter(({ action }) => action).map((task) => answer(stage, task)),
      stage.open && open.length < OPEN_TASKS && add(stage, dice, dice.pick(repos) as string),
      stage.open && open.length > 0 && dice.oneIn(5) && meddle(stage, dice, dice.pick(open)?.id as string),
    ]);
  }
}
