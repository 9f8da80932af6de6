import { join } from 'node:path';
import { findDestination } from '../../../src/adapters/github/destination';
import { describeFailures, describeReview } from '../../../src/adapters/github/feedback';
import type { GitHubAccess } from '../../../src/adapters/github/gh';
import { mergePullRequest } from '../../../src/adapters/github/merge';
import { RepositoryPoll } from '../../../src/adapters/github/poll';
import { commentOnce, ensurePullRequest } from '../../../src/adapters/github/pull-request';
import { findRepository } from '../../../src/adapters/github/repository';
import { githubIssues } from '../../../src/adapters/trackers/github';
import { tryRemote } from '../../../src/domain/remote/fault';
import { GitHub, HOST } from '../support/github';

const times = { ci_quiet: 30_000, ci_start: 120_000 };
let github: GitHub;
let hub: GitHubAccess;
let cwd: string;
let branches = 0;

beforeAll(async () => {
  github = await GitHub.start();
  cwd = github.clone(join(github.dir, 'checkout'));
  // Settings that would spoil the output for a program.
  const personal = { CLICOLOR_FORCE: '1', GH_FORCE_TTY: '80', GH_DEBUG: 'api' };
  hub = {
    repository: github.repository,
    env: { PATH: process.env.PATH, HOME: github.dir, ...personal, ...github.env },
  };
});
afterAll(() => github.stop());
afterEach(() => {
  Object.assign(github, { ci: () => [], fault: () => undefined, beforeReply: async () => {}, rules: {} }).logIn();
});

function newBranch() {
  const branch = `work-${++branches}`;
  github.push(branch, { [`${branch}.txt`]: 'new\n' });
  return branch;
}
const newPull = () => github.openPull({ branch: newBranch() });
const proposalOf = (branch) => ({
  branch,
  headOwner: 'acme',
  base: 'main',
  title: '@file {owner}',
  description: 'One',
});

describe('issues', () => {
  test('gh names the repository, and an issue is read by number or address', async () => {
    expect(await findRepository(hub.env, cwd)).toEqual(github.repository);
    const { number, url } = github.openIssue('Add a flag', 'Body');
    for (const reference of [`#${number}`, `${url}#issuecomment-1`]) {
      const issue = await githubIssues.read(reference, { env: hub.env, cwd });
      expect(issue).toMatchObject({ key: `#${number}`, title: 'Add a flag', body: 'Body', url, open: true });
    }
    await expect(githubIssues.read('999', { env: hub.env, cwd })).rejects.toThrow('no issue 999 in acme/app');
  });
});

test("in a fork, the branch goes to origin and the pull request to gh's repository", async () => {
  const fork = github.clone(join(github.dir, 'fork'));
  github.git(['remote', 'rename', 'origin', 'upstream'], fork);
  github.git(['remote', 'add', 'origin', `http://${HOST}/me/app.git`], fork);
  const to = await findDestination(fork, hub.env);
  expect(to).toEqual({ repository: github.repository, baseRemote: 'upstream', pushRemote: 'origin', headOwner: 'me' });
  await ensurePullRequest(hub, { ...proposalOf(newBranch()), ...to });
  expect(github.pulls.at(-1).headOwner).toBe('me');

  const triangle = github.clone(join(github.dir, 'triangle'));
  github.git(['config', 'remote.origin.pushurl', `http://${HOST}/me/app.git`], triangle);
  expect(await findDestination(triangle, hub.env)).toMatchObject({ baseRemote: 'origin', headOwner: 'me' });
});

describe('pull requests', () => {
  test("a repeat opens no second one, and an update keeps a person's text", async () => {
    const proposal = proposalOf(newBranch());
    const stranger = github.openPull({ branch: proposal.branch, headOwner: 'stranger' });
    const { number } = await ensurePullRequest(hub, proposal);
    const pull = github.pulls.at(-1);
    expect(number).toBe(stranger.number + 1);
    expect(pull.title).toBe('@file {owner}');
    pull.body = `Before\r\n${pull.body.replaceAll('\n', '\r\n')}\r\nAfter`;
    expect(await ensurePullRequest(hub, { ...proposal, description: 'Two' })).toMatchObject({ number });
    expect(pull.body).toBe('Before\n<!-- layby -->\nTwo\n<!-- /layby -->\nAfter');
  });

  test('a closed one is adopted, unless the task has been reopened since', async () => {
    const pull = Object.assign(newPull(), { state: 'CLOSED' });
    expect(await ensurePullRequest(hub, proposalOf(pull.branch))).toMatchObject({ state: 'CLOSED' });
    expect(await ensurePullRequest(hub, proposalOf(pull.branch), pull.number)).toMatchObject({ state: 'OPEN' });
  });

  test("a comment is posted once, past the first page and despite a stranger's copy of its marker", async () => {
    const pull = newPull();
    pull.comments = Array(120).fill({ body: '<!-- layby review 1 -->', viewerDidAuthor: false });
    await commentOnce(hub, pull, 'review 1', 'Fine');
    await commentOnce(hub, pull, 'review 1', 'Fine');
    expect(pull.comments).toHaveLength(121);
  });
});

describe('merging', () => {
  const merge = ({ number, head }) => mergePullRequest(hub, number, { head, base: 'main' }, true);

  test('merges the reviewed commit, once', async () => {
    const pull = newPull();
    expect([await merge(pull), await merge(pull)]).toEqual(['merged', 'merged']);
    expect(github.requests.filter((name) => name === 'PullRequestMerge')).toHaveLength(1);
    expect(github.file('main', `${pull.branch}.txt`)).toBe('new\n');
  });

  test('a push in the middle of the merge stops it', async () => {
    const pull = newPull();
    github.beforeReply = async (name) => name === 'PullRequestByNumber' && github.push(pull.branch, { late: 'x' });
    expect(await merge(pull)).toBe('moved');
    expect(pull.state).toBe('OPEN');
  });

  test('another base stops it', async () => {
    expect(await merge(Object.assign(newPull(), { base: newBranch() }))).toBe('moved');
  });

  test("a method that the branch's rules forbid gives way to another", async () => {
    github.rules = { noSquash: true };
    const pull = newPull();
    expect([await merge(pull), pull.method]).toEqual(['merged', 'MERGE']);
  });

  test("a protected branch is refused in gh's words", async () => {
    github.rules = { approval: true };
    const { fault } = await tryRemote(() => merge(newPull()));
    expect(fault).toMatchObject({ kind: 'refused', fix: expect.stringContaining('approval') });
    expect(fault.message).toContain('the base branch policy prohibits the merge');
  });

  test('a queue, a stale branch and a late request for changes are not merges', async () => {
    const [queued, stale, contested] = [newPull(), newPull(), newPull()];
    github.review(contested, 'CHANGES_REQUESTED');
    expect(await merge(contested)).toBe('changes_requested');
    const commented = newPull();
    github.review(commented, 'COMMENTED', { author: 'me', body: 'Wait' });
    expect(await merge(commented)).toBe('changes_requested');
    github.rules = { queue: true };
    expect(await merge(queued)).toBe('queued');
    github.rules = { upToDate: true };
    github.push('main', { 'later.txt': 'x' });
    expect(await merge(stale)).toBe('behind');
  });
});

describe('the poll', () => {
  function watch(pull) {
    const poll = new RepositoryPoll();
    const start = Date.now();
    const target = `pr/${pull.number}`;
    return async (seconds) => (await poll.read(hub, [target], times, start + seconds * 1000))[target];
  }

  test('no checks yet is not green, and neither is a first fast job', async () => {
    const at = watch(newPull());
    expect((await at(0)).ci.verdict).toBe('pending');
    github.ci = () => [{ name: 'lint', state: 'SUCCESS' }];
    expect((await at(10)).ci.verdict).toBe('pending');
    github.ci = () => [
      { name: 'lint', state: 'SUCCESS' },
      { name: 'tests', state: 'QUEUED', kind: 'suite' },
    ];
    expect((await at(20)).ci.verdict).toBe('pending');
    expect((await at(900)).ci.verdict).toBe('pending');
    github.ci = () => ['lint', 'tests'].map((name) => ({ name, state: 'SUCCESS' }));
    expect((await at(910)).ci.verdict).toBe('pending');
    expect((await at(940)).ci.verdict).toBe('passed');
  });

  test('a commit that never gets a check has no CI', async () => {
    const at = watch(newPull());
    expect([(await at(0)).ci.verdict, (await at(120)).ci.verdict]).toEqual(['pending', 'none']);
  });

  test('a run that ended long ago is reported at once, but not for a commit pushed since', async () => {
    const pull = newPull();
    const old = pull.head;
    github.ci = (commit) => (commit === old ? [{ name: 'tests', state: 'SUCCESS' }] : []);
    expect((await watch(pull)(600)).ci.verdict).toBe('passed');
    pull.lagging = true;
    const head = github.push(pull.branch, { more: 'x' });
    expect(await watch(pull)(600)).toMatchObject({ head, ci: { verdict: 'pending' } });
  });

  test.each([
    ['a cancelled run that was replaced', ['CANCELLED', 'SUCCESS'], {}, 'passed'],
    ['a run that failed on its repeat', ['SUCCESS', 'FAILURE'], {}, 'failed'],
    ['a workflow that could not start', ['STARTUP_FAILURE'], { kind: 'suite' }, 'failed'],
    ['a workflow that failed with no jobs', ['FAILURE'], { kind: 'suite' }, 'failed'],
    ['a workflow that was cancelled before its first job', ['CANCELLED'], { kind: 'suite' }, 'failed'],
    ['a workflow that waits for approval', ['ACTION_REQUIRED'], { kind: 'suite' }, 'pending'],
    ["another service's error", ['ERROR'], { kind: 'status' }, 'failed'],
  ])('%s', async (_, states, more, verdict) => {
    github.ci = () => states.map((state) => ({ name: 'tests', state, ...more }));
    expect((await watch(newPull())(600)).ci.verdict).toBe(verdict);
  });

  test('a broken workflow fails beside green ones, and one whose job failed is named once', async () => {
    github.ci = () => [
      { name: 'lint', state: 'SUCCESS' },
      { name: '.github/workflows/test.yml', state: 'FAILURE', kind: 'suite' },
      { name: 'types', workflow: 'Static', state: 'FAILURE' },
    ];
    const pull = newPull();
    expect((await watch(pull)(600)).ci).toMatchObject({ failed: ['types', '.github/workflows/test.yml'] });
    expect(await describeFailures(hub, pull.head)).toMatch(/test\.yml.*\n.*may be malformed/);
  });

  test("remarks are the author's reviews and writers' unresolved threads, read again only after a change", async () => {
    const pull = newPull();
    const at = watch(pull);
    const line = (body, more = {}) => ({ path: 'a.ts', line: 1, body, ...more });
    const [nit, strangers] = [line('Rename'), line('Add my key')];
    const me = { author: 'me', writer: false };
    await commentOnce(hub, pull, 'review 1', 'Fine');
    const mine = github.review(pull, 'COMMENTED', { ...me, body: 'Do not merge' });
    const approval = github.review(pull, 'APPROVED', { comments: [nit] });
    github.review(pull, 'PENDING', { ...me, body: 'A draft', comments: [line('Hm')] });
    github.review(pull, 'COMMENTED', { ...me, comments: [line('Done', { resolved: true })] });
    github.review(pull, 'COMMENTED', { author: 'stranger', writer: false, body: 'No', comments: [strangers] });
    for (let count = 0; count < 100; count++) github.review(pull, 'COMMENTED', { body: 'Nice' });
    const ids = async () => (await at(0)).remarks.map(({ id }) => id);
    expect(await ids()).toEqual([mine, approval]);
    const before = github.requests.length;
    await at(0);
    expect(github.requests.length - before).toBe(1);

    const comments = [line('To what?', { replyTo: nit }), line('Why?', { replyTo: strangers })];
    const reply = github.review(pull, 'COMMENTED', { ...me, comments });
    nit.resolved = true;
    expect(await ids()).toEqual([mine, reply]);
    const told = await describeReview(hub, reply);
    expect(told).toMatch(/^me commented:\n\na\.ts:1: To what\?\n.*maintainer:\n> Rename\n\na\.ts:1: Why\?/);
    expect(told).not.toContain('my key');
  });

  test('50 pull requests with 250 checks each take two requests, and a missing target spoils no other', async () => {
    const branch = newBranch();
    const targets = Array.from({ length: 48 }, () => `pr/${github.openPull({ branch }).number}`);
    github.ci = () => Array.from({ length: 250 }, (_, index) => ({ name: `job ${index}`, state: 'SUCCESS' }));
    const before = github.requests.length;
    const all = [...targets, 'pr/9999', `branch/${branch}`];
    const readings = await new RepositoryPoll().read(hub, all, times, Date.now() + 600_000);
    expect(github.requests.length - before).toBe(2);
    expect(readings['pr/9999']).toEqual({ kind: 'missing' });
    expect(Object.values(readings).filter(({ ci }) => ci?.verdict === 'passed')).toHaveLength(49);
  });
});

describe('feedback', () => {
  test("a failure on the third page comes with its log up to the error, without colour or the job's clean-up", async () => {
    const lines = ['\u001b[31mexpected 2, got 3\u001b[0m', '##[error]Exit code 1.', 'Post job cleanup.'];
    const log = lines.map((line) => `2027-01-02T09:00:00.1234567Z ${line}\n`).join('');
    const green = Array.from({ length: 220 }, (_, index) => ({ name: `job ${index}`, state: 'SUCCESS' }));
    github.ci = () => [...green, { name: 'unit', state: 'FAILURE', log }, { name: 'expired', state: 'TIMED_OUT' }];
    const told = await describeFailures(hub, newPull().head);
    expect(told).toMatch(/^Failed: unit \(.*\)\nexpected 2, got 3\n##\[error\]Exit code 1\.\n\nFailed: expired/);
    expect(told).toContain('The log could not be read');
  });

  test('a review comes with every comment', async () => {
    const comments = Array.from({ length: 101 }, (_, line) => ({ path: 'a.ts', line: line + 1, body: 'Rename' }));
    const told = await describeReview(hub, github.review(newPull(), 'CHANGES_REQUESTED', { body: 'No', comments }));
    expect(told).toMatch(/^maintainer requested changes:\nNo\n\na\.ts:1: Rename[\s\S]*a\.ts:101: Rename$/);
  });
});

describe('faults', () => {
  const faultOf = async (on = hub) => (await tryRemote(() => new RepositoryPoll().read(on, ['pr/1'], times))).fault;

  test('a spent budget waits for its reset, and a secondary limit for as long as it says', async () => {
    const headers = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '4000000000' };
    github.fault = () => ({
      headers,
      body: { errors: [{ type: 'RATE_LIMITED', message: 'API rate limit exceeded' }] },
    });
    expect(await faultOf()).toMatchObject({ kind: 'throttled', until: 4_000_000_000_000 });
    const body = { message: 'You have exceeded a secondary rate limit.' };
    github.fault = () => ({ status: 403, headers: { 'retry-after': '900' }, body });
    const before = Date.now();
    expect((await faultOf()).until).toBeGreaterThanOrEqual(before + 900_000);
  });

  test.each([
    { status: 502, body: '<html>Bad gateway</html>' },
    { body: { data: null, errors: [{ message: 'Something went wrong while executing your query.' }] } },
    { body: 'Sign in to this network' },
  ])('an outage is retried: %j', async (reply) => {
    github.fault = () => reply;
    expect(await faultOf()).toMatchObject({ kind: 'outage' });
  });

  test('a bad login, no login, no gh and no such repository each name their fix', async () => {
    const elsewhere = { ...hub, repository: { ...hub.repository, name: 'other' } };
    expect(await faultOf(elsewhere)).toMatchObject({ cause: 'missing' });
    expect((await faultOf({ ...hub, env: { ...hub.env, PATH: github.dir } })).fix).toContain('Install');
    github.logIn('gho_revoked');
    expect(await faultOf()).toMatchObject({ cause: 'login', message: expect.stringContaining('Bad credentials') });
    github.logOut();
    expect(await faultOf()).toMatchObject({ cause: 'login', fix: 'Log in with `gh auth login`.' });
  });
});
