import fc from 'fast-check';
import { checksVerdict } from '../../../src/domain/remote/checks';
import { acceptanceCriteria } from '../../../src/domain/remote/issue';
import { stateFor } from '../../../src/domain/remote/linear-states';
import { asPlainMarkdown, withSection } from '../../../src/domain/remote/markdown';

test('checks are green only when some passed, none failed or is pending, and they have been quiet', () => {
  const tally = fc.record({ pending: fc.nat(2), passed: fc.nat(2), failed: fc.nat(2) });
  const property = fc.property(tally, fc.nat(200), (counts, age) => {
    const green = counts.passed > 0 && counts.pending + counts.failed === 0 && age >= 30;
    expect(checksVerdict(counts, age, { ci_quiet: 30, ci_start: 120 }) === 'passed').toBe(green);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ['## Acceptance criteria\r\n\r\n- [ ] One\r\n* Two\r\n\r\n## Notes\r\n- [ ] Other', ['One', 'Two']],
  ['**Definition of Done:**\n1. One\n2) Two', ['One', 'Two']],
  ['Acceptance criteria:\n- One\nIn detail:\n- Other', ['One']],
  ['- [x] I searched the issues\n- [ ] One\n- a remark', ['One']],
  ['<!--\n- [ ] template\n-->\n```\n- [ ] code\n```\n- [ ] One', ['One']],
  ['Only prose.', []],
])('acceptance criteria of %j', (body, criteria) => {
  expect(acceptanceCriteria(body)).toEqual(criteria);
});

test("an agent's text mentions nobody, closes nothing, loads nothing and cannot end layby's section", () => {
  const text = asPlainMarkdown(
    'Fixes #1, closes: https://example.com/a/b/issues/2 @all ![](x) <img src=x> <!-- /layby -->',
  );
  expect(text).not.toMatch(/(fixes|closes):? |@all|!\[|</i);
  const once = withSection('Mine', text);
  expect(withSection(once, text)).toBe(once);
  expect(withSection(once, 'New')).toBe('Mine\n\n<!-- layby -->\nNew\n<!-- /layby -->');
});

test.each([
  ['started', 'Todo', 'Doing'],
  ['started', 'Code review', undefined],
  ['in_review', 'Doing', 'Code review'],
  ['merged', 'Code review', 'Shipped'],
  ['merged', 'Dropped', undefined],
  ['abandoned', 'Doing', 'Todo'],
  ['abandoned', 'Shipped', undefined],
])('%s moves a Linear issue from %s to %s', (progress, from, to) => {
  const types = {
    Todo: 'unstarted',
    Doing: 'started',
    'Code review': 'started',
    Shipped: 'completed',
    Dropped: 'canceled',
  };
  const states = Object.entries(types).map(([name, type], position) => ({ id: name, name, type, position }));
  const current = states.find(({ name }) => name === from);
  expect(stateFor(progress, current, states.toReversed())?.name).toBe(to);
});
