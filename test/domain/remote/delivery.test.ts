import fc from 'fast-check';
import { gitFault } from '../../../src/adapters/git/remote';
import { ghFault } from '../../../src/adapters/github/faults';
import { isStepObsolete, newDelivery, newOpenPull, nextStep } from '../../../src/domain/remote/delivery';
import { nextPollPause } from '../../../src/domain/remote/poller';

const open = (pull = {}, more = {}) => ({ ...newDelivery({}), ...more, pull: { ...newOpenPull(1), ...pull } });
const absentAt = (head) => ({ state: 'absent', head });
const commit = fc.constantFrom('ours', 'other');
const review = fc.record({
  id: fc.constantFrom('a', 'b'),
  author: fc.constant('someone'),
  state: fc.constantFrom('approved', 'changes_requested'),
  writer: fc.boolean(),
});
const pull = fc.record({
  base: fc.constantFrom('main', 'main', 'release'),
  head: commit,
  mergeable: fc.constantFrom('mergeable', 'conflicting', 'unknown'),
  queued: fc.boolean(),
  ci: fc.constantFrom(
    ...['pending', 'passed', 'failed'].map((verdict) => ({ verdict, reported: true })),
    ...['pending', 'none'].map((verdict) => ({ verdict, reported: false })),
  ),
  opinions: fc.array(review, { maxLength: 2 }),
});
const memory = fc.record({ laggingHead: commit, checks: commit.map(absentAt) }, { requiredKeys: [] });

test("only the reviewed commit comes to a merge, green or known to have no CI, with writers' requests answered", () => {
  let merges = 0;
  const property = fc.property(pull, memory, fc.subarray(['a', 'b']), (reading, known, answered) => {
    const delivery = open(known, { answered });
    const step = nextStep(reading, delivery, { head: 'ours', base: 'main' });
    if (step.do === 'answer_reviews') expect(step.reviews.every(({ writer }) => writer)).toBe(true);
    if (step.do !== 'merge') return;
    merges++;
    expect(reading).toMatchObject({ head: 'ours', base: 'main', mergeable: 'mergeable' });
    expect(step.unchecked ? !reading.ci.reported : reading.ci.verdict === 'passed').toBe(true);
    const objections = reading.opinions.filter(({ writer, state }) => writer && state === 'changes_requested');
    expect(step.objectors).toHaveLength(objections.length);
    for (const { id } of objections) expect(delivery.answered).toContain(id);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(merges).toBeGreaterThan(0);
});

test('a restarted poller does not take back the finding that a commit has no CI', () => {
  const reading = { head: 'ours', mergeable: 'mergeable', ci: { verdict: 'pending', reported: false }, opinions: [] };
  const stepWith = (head) => nextStep(reading, open({ checks: absentAt(head) }), { head: 'ours' }).do;
  expect([stepWith('ours'), stepWith('earlier')]).toEqual(['merge', 'wait']);
});

test.each([
  ['an approval', 'final_review', { opinions: [{ author: 'a', state: 'approved', writer: true }] }, false],
  ['an approval', 'policy_escalation', { opinions: [{ author: 'a', state: 'approved', writer: true }] }, true],
  ['a new test of the merge', 'final_review', { mergeable: 'unknown' }, false],
  ['a push', 'final_review', { head: 'other', mergeable: 'unknown' }, true],
  ['a check that runs again', 'final_review', { ci: { verdict: 'pending', reported: true } }, true],
])('whether %s takes back a %s', (_, type, change, takenBack) => {
  const green = { head: 'ours', mergeable: 'mergeable', ci: { verdict: 'passed', reported: true }, opinions: [] };
  const [delivery, task] = [open(), { head: 'ours', action: { type } }];
  expect(isStepObsolete(nextStep(green, delivery, task), { ...green, ...change }, delivery, task)).toBe(takenBack);
});

test('every request of a poll is paid for with an interval, and no one pause is long', () => {
  const property = fc.property(fc.array(fc.integer({ min: 1, max: 200 })), (polls) => {
    let [owed, paused] = [0, 0];
    for (const requests of polls) {
      const pause = nextPollPause(owed + requests, 50);
      expect(pause.intervals).toBeLessThanOrEqual(8);
      [owed, paused] = [pause.owed, paused + pause.intervals];
    }
    expect(paused + owed).toBe(polls.reduce((sum, requests) => sum + requests, 0));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ['git@github.com: Permission denied (publickey).', 'refused'],
  ["fatal: could not read Username for 'https://github.com': terminal prompts disabled", 'refused'],
  ['remote: error: GH013: Repository rule violations found', 'refused'],
  ['batch response: This repository exceeded its LFS budget.', 'refused'],
  ['LFS: Put "https://store.example/1?signature=s3cret": unexpected EOF', 'outage'],
  ['! [rejected] layby/a -> layby/a (fetch first)', 'outage'],
  ["fatal: unable to access 'https://me:s3cret@github.com/a/b/': Could not resolve host", 'outage'],
])('a push that says %j is %s', (stderr, kind) => {
  const fault = gitFault({ code: 1, stdout: '', stderr }, 'git push');
  expect(fault.kind).toBe(kind);
  expect(fault.message).not.toContain('s3cret');
});

test.each([
  [
    'Post "https://api.github.com/graphql": read tcp 10.0.0.2:5->10.0.0.1:443: read: can\'t assign requested address',
    { kind: 'outage' },
  ],
  ['Post "https://api.github.com/graphql": http2: client connection lost', { kind: 'outage' }],
  ['Get "https://logs.example/1?sig=s3cret": net/http: HTTP/1.x transport connection broken', { kind: 'outage' }],
  ['gh: Resource not accessible by personal access token', { cause: 'login', fix: expect.stringContaining('classic') }],
])('a gh that says %j', (stderr, meaning) => {
  const fault = ghFault({ code: 1, stdout: '', stderr });
  expect(fault).toMatchObject(meaning);
  expect(fault.message).not.toContain('s3cret');
});
