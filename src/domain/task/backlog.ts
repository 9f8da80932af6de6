// A backlog's names and dependencies.
import { LaybyError } from '../errors';
import { oneLine } from '../text';

export const BACKLOG_LIMITS = { tasks: 200, lines: 10_000, bytes: 2 ** 20 } as const;

export interface BacklogItem {
  line: number;
  title: string;
  name?: string;
  /** It is ticked: it is not added, and nothing waits for it. */
  done?: boolean;
  after: { name: string; line: number }[];
}

export interface OrderedItem<Item> {
  item: Item;
  /** The items, and the ids of the existing tasks, that it comes after. */
  needs: Item[];
  tasks: string[];
}

export const backlogError = (file: string, line: number | undefined, problem: string): LaybyError =>
  new LaybyError('invalid', `${oneLine(file)}${line ? `, line ${line}` : ''}: ${problem.replace(/\.$/, '')}.`, {
    code: 'INVALID_FILE',
  });

export const keyOf = (name: string): string => oneLine(name, 1000).normalize('NFC').toLowerCase();
const quoted = ({ name, title }: BacklogItem): string => `"${oneLine(name ?? title, 60)}"`;

function byName<Item extends BacklogItem>(file: string, items: Item[]): Map<string, Item> {
  const named = new Map<string, Item>();
  for (const item of items) {
    if (item.name === undefined) continue;
    const first = named.get(keyOf(item.name));
    if (first) throw backlogError(file, item.line, `the name ${quoted(item)} is already used on line ${first.line}`);
    named.set(keyOf(item.name), item);
  }
  return named;
}

/** The open items in the file's order, except that each follows those that it comes after. */
export function orderBacklog<Item extends BacklogItem>(
  file: string,
  items: Item[],
  isTask: (id: string) => boolean,
): OrderedItem<Item>[] {
  const named = byName(file, items);
  const titles = items.map((item) => [keyOf(item.title), item] as const);
  const [firstTitled, lastTitled] = [new Map(titles.toReversed()), new Map(titles)];

  function find({ name, line }: BacklogItem['after'][number]): Item | string {
    const key = keyOf(name);
    if (!named.has(key) && firstTitled.get(key) !== lastTitled.get(key))
      throw backlogError(file, line, `several tasks have the title "${oneLine(name)}"; name one`);
    const found = named.get(key) ?? firstTitled.get(key);
    if (found || isTask(name)) return found ?? name;
    const rule = 'correct it, or reword the line if it is no dependency';
    throw backlogError(
      file,
      line,
      `"${oneLine(name, 60)}" is no name or title in this file, and no task's id; ${rule}`,
    );
  }

  const ordered = new Map<Item, OrderedItem<Item>>();
  function visit(item: Item, path: Item[]): void {
    if (ordered.has(item)) return;
    if (path.includes(item)) {
      const cycle = [...path.slice(path.indexOf(item)), item].map((each) => `${quoted(each)} (line ${each.line})`);
      throw backlogError(file, item.line, `these tasks wait for each other in a cycle: ${cycle.join(' after ')}`);
    }
    const found = [...new Set(item.after.map(find))];
    const needs = found.filter((each): each is Item => typeof each !== 'string' && !each.done);
    for (const need of needs) visit(need, [...path, item]);
    ordered.set(item, { item, needs, tasks: found.filter((each) => typeof each === 'string') });
  }

  const open = items.filter(({ done }) => !done);
  if (open.length > BACKLOG_LIMITS.tasks)
    throw backlogError(file, undefined, `its ${open.length} tasks are over the limit of ${BACKLOG_LIMITS.tasks}`);
  for (const item of open) visit(item, []);
  return [...ordered.values()];
}

/** The order to wait in: a task never settles while one that it comes after needs a person. */
export function inDependencyOrder(tasks: { id: string; after: string[] }[]): string[] {
  const unseen = new Map(tasks.map(({ id, after }) => [id, after]));
  function visit(id: string): string[] {
    const after = unseen.get(id);
    unseen.delete(id);
    return after ? [...after.flatMap(visit), id] : [];
  }
  return tasks.flatMap(({ id }) => visit(id));
}
