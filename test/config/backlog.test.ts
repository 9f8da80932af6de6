import fc from 'fast-check';
import { readBacklog } from '../../src/config/backlog';
import { inDependencyOrder, orderBacklog } from '../../src/domain/task/backlog';
import { taskOptions, title } from '../../src/operations/task-options';

const read = (text, file = 'todo.md') => readBacklog(file, Buffer.from(text), { title, ...taskOptions });
const titles = (text, file?) => read(text, file).flatMap((entry) => (entry.done ? [] : entry.title));
const order = (text, file = 'todo.md') => orderBacklog(file, read(text, file), (id) => id === 'abcd1234');

test.each([
  ['headings under a title', '# Backlog\n\nFor this week.\n\n## A\nDo it.\n\n## B\n'],
  ['headings of the first rank', '# A\nDo it.\n# B\nDo it.'],
  ['headings alone', '## A\n## B'],
  ['underlined headings', 'A\n---\nDo it.\n\nB\n---\nDo it.'],
  ['headings in groups', '## Front\n### A\nDo it.\n## Back\n### B\nDo it.\n## Done\n### C\nDid it.'],
  ['headings with parts', '## A\n### Context\nx\n### Acceptance criteria\n- y\n## B\n- after: A\n- a detail'],
  ['headings with details', '## A\nDo it.\n- one\n- two\n## B\n- three\n## [x] C\n## ~~D~~'],
  ['fenced and hidden headings', '## A\n```sh\n# no\n- no\nafter: no\n```\n<!--\n## no\n-->\n## B'],
  ['bullets', '* A\n  * a detail\n* B'],
  ['numbers under a title', '---\ntags: x\n---\n# Plan\nSome words.\n\n1. A\n2. B'],
  ['boxes', '- [ ] A\n- [X] C\n  - [x] a detail\n- [ ] B'],
  ['boxes in groups', '# Todo\n## Front\n- [ ] A\n## Back\n- [ ] B\n## Done\n- C'],
  ['boxes and remarks', '# Work\n- [ ] A\n- [ ] B\n## Notes\nSome words.\n## Done\nNothing yet.'],
  ['named lists', '# Work\n## Context\nSome words.\n## Now\nUrgent:\n- A\n## Later\n- B'],
  ['headings after remarks', '# Work\n## Background\nSome words.\n## A\nDo it.\n## B\nDo it.'],
  ['a list and links', '# Backlog\n## Todo\n- A\n- B\n## Links\nSee the wiki.'],
  ['a list under a title, and notes', '# Work\nFor us.\n- A\n- B\n## Notes\n- Some words.'],
  ['a sprint and instructions', '## Sprint 1\n- [ ] A\n- [ ] B\n## How to use\nTick when done.'],
  ['groups with introductions', '## Backend\nServer work.\n- [ ] A\n## Sprint 2 (May)\nSoon.\n- [ ] B'],
  ['phases', '## Phase 1: Setup\nFirst things.\n- [ ] A\n## Phase 2 - Launch\nThen.\n- [ ] B'],
  ['headings with only parts', '## A\n### Context\nx\n### Testing\ny\n## B\nx'],
  ['emoji', '## 📋 To do\n- A\n- B\n## ✅ Done\n- C\n## 🔗 Links\n- x'],
  ['items that group', '- Backend\n  - [ ] A\n- Frontend:\n  - B\n    - a detail'],
  ['requirements before a list', '# Plan\n## Requirements\n- Node 20\n## Tasks\n- [ ] A\n- [ ] B'],
  ['headings before links', '## A\nDo it.\n### Approach\nSo.\n## B\nDo it.\n## References\n- x'],
  ['a ticked heading with criteria', '## A\nx\n## [x] C\nx\n- [ ] It works\n## B\nx'],
])('Markdown with %s', (_name, text) => expect(titles(text)).toEqual(['A', 'B']));

test.each([
  '- A\n- title: B',
  '# Plan\nTasks:\n  - Title: A\n  - { title: C, done: yes }\n  - title: B\n    body:\n',
  '[{"title": "A"}, "B"]',
])('YAML: %j', (text) => expect(titles(text, 'todo.YML')).toEqual(['A', 'B']));

test.each([
  [
    '## Backend\nServer work.\n### Add API\ntext\n### Add auth\ntext\n## Frontend\n### Button\ntext',
    ['Add API', 'Add auth', 'Button'],
  ],
  ['## Billing\nMoney.\n### Add A\ntext\n## Search\n### B\ntext\n## Mobile', ['Add A', 'B']],
  ['## Add A\ntext\n### Endpoints\ntext\n## Fix B\n### Mobile\ntext', ['Add A', 'Fix B']],
  ['## Add A\n- [ ] It works\n## Fix B\ntext', ['Add A', 'Fix B']],
  ['## Add A\n- one\n## Fix B\n- two', ['Add A', 'Fix B']],
  ['## Billing\n- Add A\n## Search\n- Fix B', ['Add A', 'Fix B']],
  ['## A\ntext\n## Requirements\nname: r\n\nPin them.', ['A', 'Requirements']],
  ['## API\ntext\n### Tests\ntext\n## Tests\ntext', ['API', 'Tests']],
  ['# Fix login\nSeen on:\n- Branch: x\n- Base: main', ['Fix login']],
  [
    '- [ ] The page\n  - after: API\n  - attach: a.png\n- [x] Old\n- [ ] The API (name: api, max rounds: 5)',
    ['The page', 'The API'],
  ],
])('groups and tasks: %j', (text, expected) => expect(titles(text)).toEqual(expected));

test.each([
  'Text.\n\nDepends on: Add API',
  'Text.\n\n**Blocked by:** "Add API".',
  'Text.\n\nAfter: Add API',
  'Text.\n\nRequires: [Add API](#add-api)',
  'after:\n- api\n\nText.',
  'Text.\n- after:\n  - api',
  'Text.\n### Depends on\n\n- Add API',
  'after:api\nText.',
  'depends: api\nText.',
  'Blocked by: api and Add API\nText.',
])('a dependency: %j', (text) => {
  const [api, page] = order(`## Page\n${text}\n## Add API\nDo it.\n\nname: api`);
  expect(page.needs).toEqual([api.item]);
  expect(page.item.options.body).toBe('Text.');
});

test.each(['B (after:api)', 'B (depends on api)', 'B - blocked by: api', 'B\n  Show it. Depends on Add API.'])(
  'a dependency in a title or a sentence: %j',
  (text) => expect(order(`- ${text}\n- Add API (name: api)`)[1].needs).toMatchObject([{ name: 'api' }]),
);

test.each([
  'It crashes.\n\nSeen on:\n- Branch: feature/x\n- Base: main',
  'Seen on:\n- Branch: feature/x\n- Base: main',
  'Slow.\n\nBefore: 3s\nAfter: 200ms',
  'Requires: Node 20\n\nDependencies:\n- lodash\n\nIt depends on the weather.',
  'Text.\n\ndeveloper: opus',
  'Plan: rewrite it',
])('text stays in the body: %j', (body) =>
  expect(read(`## A\n${body}`)).toMatchObject([{ after: [], options: { body } }]),
);

test('comments and quoted text in YAML, and "none" as a dependency', () => {
  expect(titles('#top\n- title: "Fix #12" #x\n  max_rounds: 2 #x\n- Port to C# # soon', 'a.yaml')).toEqual([
    'Fix #12',
    'Port to C#',
  ]);
  expect(order('## A\nDepends on: none')[0].needs).toEqual([]);
});

test('tasks are waited for after those that they come after', () => {
  const tasks = Object.entries({ a: ['b', 'older'], b: ['d'], c: ['b'], d: [] }).map(([id, after]) => ({ id, after }));
  expect(inDependencyOrder(tasks)).toEqual(['d', 'b', 'a', 'c']);
});

test('a file with one heading can be one task', () =>
  expect(titles('# A\nDo it.\n## Approach\nSo.\n## Acceptance criteria\n- [ ] It works')).toEqual(['A']));

test('settings are read at the top, and the rest is the body', () => {
  const [entry] = read(
    '## Page (name: page)\n**Depends on:** `api`, db\nMax rounds: 5\nNote: keep it\nPlan: yes\ndeveloper: opus\n\nAfter: the page loads.\n\n- [ ] It loads\n',
  );
  expect(entry).toMatchObject({ title: 'Page', name: 'page', after: [{ name: 'api', line: 2 }, { name: 'db' }] });
  expect(entry.options).toEqual({
    max_rounds: 5,
    plan: true,
    developer: 'opus',
    accept: ['It loads'],
    body: 'Note: keep it\n\nAfter: the page loads.\n\n- [ ] It loads',
  });
  expect(read('- A\n  - one\n    - two')[0].options.body).toBe('- one\n  - two');
  expect(read('- title: 1.10\n  name: 007\n  accept: one', 'stdin')).toMatchObject([
    { title: '1.10', name: '007', options: { accept: ['one'] } },
  ]);
});

test.each(['## Café\nname: a\n\nDo it.\n## B\nafter: a\n', 'tasks:\n  - title: Café\n    body: |\n      x\n      y\n'])(
  'line ends and encodings change nothing: %j',
  (text) => {
    const windows = `\ufeff${text.replaceAll('\n', '\r\n')}`;
    for (const bytes of [
      windows,
      text.replaceAll('\n', '\r'),
      Buffer.from(windows, 'utf16le'),
      Buffer.from(windows, 'utf16le').swap16(),
    ])
      expect(read(bytes, 'stdin')).toEqual(read(text, 'stdin'));
  },
);

test.each([
  [
    'todo.md',
    '- A\n  after: b\n- B\n  name: b\n  after: A',
    /line 1: .*cycle: "A" \(line 1\) after "b" \(line 3\) after "A"/,
  ],
  ['todo.md', '- A\n\n  after: nothing', /line 3: "nothing" is no name or title/],
  ['todo.md', '- A (name: x)\n- B (name: X)', /line 2: the name "X" is already used on line 1/],
  ['todo.md', '- A\n- A\n- B (after: A)', /line 3: several tasks have the title/],
  ['todo.md', '- A\n  max-rounds: 0', /line 2: max_rounds: 0 is not allowed; .*from 1 to 100/],
  ['todo.md', '- A\n  branch: a..b', /line 2: branch: .*git takes no/],
  ['todo.md', '## A\n- one\n## B\n- two', /line 2: it is unclear whether "one" is a task; make every/],
  ['todo.md', '## A\nx\n## Requirements\nPin them.', /line 3: .*"Requirements" is a task; if so/],
  ['todo.md', '## A\nx\n## Links\nMend them.\n## B\nx', /line 3: .*"Links" is a task/],
  ['todo.md', '## Tasks\n### A\nx\n## Team\nTwo of us.', /line 4: .*"Team" is a task/],
  ['todo.md', '## Todo\n- A\n## Fix B\nx', /line 2: .*"A" is a task/],
  ['todo.md', '## Billing\n- [ ] A\n## Team\nTwo of us.', /line 2: .*"A" is a task/],
  ['todo.md', '## Billing\nMoney.\n### Invoices\nx', /line 1: .*one task or a group/],
  ['todo.md', '- [x] Phase one\n  - [ ] Leftover\n- [ ] B', /line 2: .*"Leftover" is still to do.*move it out/],
  ['todo.md', '## [x] Phase one\n- [ ] Leftover', /line 2: .*"Leftover" is still to do/],
  ['todo.md', '## A\nx\n\nDepends on: Add APIs', /line 4: "Add APIs" is no name/],
  ['todo.md', '## A\nSeen on: staging\nBranch: x', /line 3: .*sets the task's branch/],
  ['todo.yaml', '- A\n- title: Fix issue #12 in parser', /line 2: .*put quotes/],
  ['todo.yaml', '- title: A\n  body: #12 is back', /line 2: .*put quotes/],
  ['todo.yaml', '- title: A\n  accept:\n    - Shows the # of rows', /line 3: .*put quotes/],
  ['todo.md', '- [ ] A\n- [ ]\n', /line 2: title: must not be empty/],
  ['todo.md', '- A\n'.repeat(201), /201 tasks are over the limit of 200/],
  ['todo.md', Buffer.from('- Caf\xe9', 'latin1'), /not UTF-8/],
  ['todo.yaml', '- title: A\n  aftr: b', /line 2: "aftr" is an unknown key/],
  ['todo.yaml', '- A\n- name: b', /line 2: this task has no title/],
  ['todo.yaml', '- title: Fix: it', /line 1: .*put quotes/],
  ['todo.md', '# A\n'.repeat(10_001), /limit of 10000 lines/],
  ['todo.yaml', '['.repeat(60_000), /limit of about 5,000 keys/],
  ['todo.yaml', 'title: A', /line 1: give a list of tasks/],
])('mistake %#', (file, text, message) => expect(() => order(text, file)).toThrow(message));

test('a ticked task is not waited for, and an existing one is', () => {
  expect(order('- [x] A\n- [ ] B (after: a, abcd1234)')).toMatchObject([{ needs: [], tasks: ['abcd1234'] }]);
});

test('every task is ordered once, after all that it needs', () => {
  const graphs = fc
    .array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 12 })
    .map((all) => all.map((needs, id) => ({ id, needs: id ? needs.map((need) => need % id) : [] })))
    .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
  const holds = (graph) => {
    const text = graph
      .map(({ id, needs }) => `- T${id}\n${needs.map((need) => `  after: t${need}\n`).join('')}`)
      .join('');
    const ordered = order(text).map(({ item }) => Number(item.title.slice(1)));
    expect(ordered.toSorted()).toEqual(graph.map(({ id }) => id).sort());
    for (const { id, needs } of graph)
      for (const need of needs) expect(ordered.indexOf(need)).toBeLessThan(ordered.indexOf(id));
  };
  fc.assert(fc.property(graphs, holds), { seed: 1, numRuns: 50 });
});
