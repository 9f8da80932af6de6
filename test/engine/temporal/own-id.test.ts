import { IdTaken, withUniqueId } from '../../../src/engine/temporal/own-id';
import { View } from '../../../src/engine/view/view';
import { shortHash } from '../../../src/system/hash';
import { collidingRequests } from '../../support/collisions';

const [first, second] = collidingRequests('ids');
const store = (view: View, value) =>
  view.put({ kind: 'question', id: value.id, seq: 1, value, watches: [], open: true });
const ask = (view: View, request: string, text = 'new') =>
  withUniqueId(view, { kind: 'question', request, resembles: (known) => known.text === text }, async (id, made) => {
    if (!made) store(view, { id, request, text });
    return id;
  });

test('a repeat finds its own id even after the record that was in the way has gone', async () => {
  const view = new View();
  const [taken, own] = [await ask(view, first), await ask(view, second)];
  expect(own).not.toBe(taken);
  view.remove('question', taken);
  expect(await ask(view, second)).toBe(own);
});

test('a record without a request is a repeat only for a call that asks the same', async () => {
  const view = new View();
  store(view, { id: shortHash(first), text: 'old' });
  expect(await ask(view, first, 'old')).toBe(shortHash(first));
  expect(await ask(view, second)).not.toBe(shortHash(first));
});

test('an id that another host turns out to have taken is given up for the next', async () => {
  const view = new View();
  const own = await withUniqueId(view, { kind: 'question', request: second, resembles: () => false }, async (id) => {
    if (id !== shortHash(first)) return id;
    store(view, { id, request: first });
    throw new IdTaken();
  });
  expect(own).toMatch(/^[0-9a-f]{8}$/);
  expect(own).not.toBe(shortHash(first));
});
