// A stand-in for GitHub: one repository, acme/app, whose commits live in a bare repository.
// gh reaches it through a unix socket and git through a stand-in for ssh, so neither can reach anything else.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { answer } from './github-graph';

export const HOST = 'github.localhost';
export const TOKEN = 'gho_standInToken0123456789';

const SSH = `#!/bin/sh
here=$(dirname "$0")
for last; do :; done
case $last in git-receive-pack*) if [ -f "$here/push-fault" ]; then cat "$here/push-fault" >&2; exit 255; fi ;; esac
cd "$here" && eval "git \${last#git-}"
`;

export class GitHub {
  // A socket's path is short, and a Mac's own temporary folder is not.
  dir = realpathSync(mkdtempSync('/tmp/layby-github-'));
  bare = join(this.dir, 'acme/app.git');
  url = `http://${HOST}/acme/app`;
  remote = `git@${HOST}:acme/app.git`;
  repository = { host: HOST, owner: 'acme', name: 'app' };
  epoch = new Date(0).toISOString();
  env = {
    GH_CONFIG_DIR: join(this.dir, 'gh'),
    GH_NO_UPDATE_NOTIFIER: '1',
    GH_NO_EXTENSION_UPDATE_NOTIFIER: '1',
    GH_TELEMETRY: '0',
    DBUS_SESSION_BUS_ADDRESS: 'disabled:',
    GIT_SSH_COMMAND: join(this.dir, 'ssh'),
    GIT_SSH_VARIANT: 'simple',
  };
  /** The one token that is accepted. */
  token = TOKEN;
  issues = [];
  pulls = [];
  labels = ['Agent'];
  /** Each collaborator's permission. */
  people = { maintainer: 'WRITE', triager: 'TRIAGE' };
  /** The name of each request's operation, in order. */
  requests = [];
  /** Branch protection: `approval`, `upToDate`, `queue`, `noSquash`. */
  rules = {};
  /** A commit's checks: `{name, state, log}`, with `kind: 'status'` or `'suite'` for one that is not a job. */
  ci = (_commit) => [];
  /** May give `{status, headers, body}` to send in place of the answer. */
  fault = (_operation) => undefined;
  /** Runs after a request has had its effect and before its answer is sent. */
  beforeReply = async (_operation) => {};
  #numbers = 0;
  #seconds = Math.floor(Date.now() / 1000);
  #runs = new Map();
  #conflicts = new Map();
  #tips;
  #server = createServer((request, response) => void this.#serve(request, response));

  static async start(files = { 'README.md': 'An app.\n' }) {
    const hub = new GitHub();
    const socket = join(hub.dir, 'api.sock');
    mkdirSync(hub.env.GH_CONFIG_DIR);
    const settings = `version: "1"\nhttp_unix_socket: ${socket}\ntelemetry: disabled\n`;
    writeFileSync(join(hub.env.GH_CONFIG_DIR, 'config.yml'), settings);
    writeFileSync(hub.env.GIT_SSH_COMMAND, SSH, { mode: 0o755 });
    hub.logIn();
    hub.git(['init', '--quiet', '--bare', '--initial-branch=main', hub.bare], hub.dir);
    hub.git(['init', '--quiet', 'person'], hub.dir);
    hub.push('main', files);
    await once(hub.#server.listen(socket), 'listening');
    return hub;
  }

  stop() {
    this.#server.close().closeAllConnections();
    rmSync(this.dir, { recursive: true, force: true });
  }

  logIn(token = TOKEN) {
    const login = `${HOST}:\n  user: me\n  oauth_token: ${token}\n  users:\n    me:\n      oauth_token: ${token}\n`;
    writeFileSync(join(this.env.GH_CONFIG_DIR, 'hosts.yml'), login);
  }

  logOut() {
    writeFileSync(join(this.env.GH_CONFIG_DIR, 'hosts.yml'), '{}\n');
  }

  /** Makes every push fail with `message`; without one, lets pushes through again. */
  failPushes(message) {
    if (message) writeFileSync(join(this.dir, 'push-fault'), `${message}\n`);
    else rmSync(join(this.dir, 'push-fault'), { force: true });
  }

  get #gitEnv() {
    return { PATH: process.env.PATH, HOME: this.dir, GIT_CONFIG_NOSYSTEM: '1', ...this.env };
  }

  git(args, cwd = this.bare) {
    const identity = ['-c', 'user.name=Person', '-c', 'user.email=person@example.com'];
    return execFileSync('git', [...identity, ...args], { cwd, env: this.#gitEnv, stdio: 'pipe' })
      .toString()
      .trim();
  }

  clone(to) {
    this.git(['clone', '--quiet', this.remote, to], this.dir);
    return to;
  }

  /** Commits files on a branch, as another person would. A new branch starts from main. */
  push(branch, files) {
    const cwd = join(this.dir, 'person');
    this.#tips = undefined;
    const from = [branch, 'main'].find((name) => this.tipOf(name));
    if (from) {
      this.git(['fetch', '--quiet', this.bare, from], cwd);
      this.git(['checkout', '--quiet', '--detach', 'FETCH_HEAD'], cwd);
    }
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    this.git(['add', '--all'], cwd);
    this.git(['commit', '--quiet', '--message', `Change ${branch}`], cwd);
    this.git(['push', '--quiet', this.bare, `HEAD:refs/heads/${branch}`], cwd);
    this.#tips = undefined;
    return this.tipOf(branch);
  }

  /** A file's text at a commit or on a branch, or undefined. */
  file(revision, path) {
    const { status, stdout } = spawnSync('git', ['show', `${revision}:${path}`], { cwd: this.bare, env: this.#gitEnv });
    return status === 0 ? stdout.toString() : undefined;
  }

  tipOf(branch) {
    if (!this.#tips) {
      const lines = this.git(['for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads']);
      this.#tips = new Map(lines.split('\n').map((line) => line.split(' ')));
      setImmediate(() => (this.#tips = undefined));
    }
    return this.#tips.get(branch);
  }

  headOf(pull) {
    if (pull.state === 'OPEN' && !pull.lagging) pull.head = this.tipOf(pull.branch) ?? pull.head;
    return pull.head;
  }

  #mergedTree(pull) {
    const sides = [this.tipOf(pull.base), this.headOf(pull)];
    if (!this.#conflicts.has(sides.join())) {
      const merged = spawnSync('git', ['merge-tree', '--write-tree', ...sides], { cwd: this.bare, env: this.#gitEnv });
      this.#conflicts.set(sides.join(), merged.status === 0 ? merged.stdout.toString().trim() : undefined);
    }
    return this.#conflicts.get(sides.join());
  }

  conflicts = (pull) => pull.state === 'OPEN' && this.#mergedTree(pull) === undefined;
  isBehind = (pull) => this.git(['rev-list', '--count', `${this.headOf(pull)}..${pull.base}`]) !== '0';

  merge(pull) {
    const squashed = this.git(['commit-tree', this.#mergedTree(pull), '-p', pull.base, '-m', pull.title]);
    this.git(['update-ref', `refs/heads/${pull.base}`, squashed]);
    this.#tips = undefined;
    Object.assign(pull, { state: 'MERGED', queued: false });
    const closing = [...pull.body.matchAll(/^Closes (\S+)/gm)].map(([, link]) => link);
    for (const issue of this.issues) issue.closed ||= closing.includes(issue.url);
  }

  checksOf(commit) {
    return this.ci(commit).map((check, index) => {
      const key = `${commit} ${index} ${check.state}`;
      if (!this.#runs.has(key))
        this.#runs.set(key, { id: this.#runs.size + 1, at: new Date().toISOString(), ...check });
      return { ...this.#runs.get(key), ...check };
    });
  }

  /** GitHub's times are whole seconds, so each change to an issue is a second after the last. */
  #tick(issue) {
    issue.updatedAt = new Date(++this.#seconds * 1000).toISOString();
    return issue.updatedAt;
  }

  openIssue(title, body = '') {
    const number = ++this.#numbers;
    const issue = {
      id: `I_${number}`,
      number,
      title,
      body,
      closed: false,
      url: `${this.url}/issues/${number}`,
      labels: [],
      events: [],
    };
    this.issues.push(Object.assign(issue, { revisions: [{ editedAt: this.#tick(issue), diff: body }] }));
    return issue;
  }

  label(issue, name, login = 'maintainer') {
    const actor = { __typename: login.endsWith('[bot]') ? 'Bot' : 'User', login };
    issue.events.push({ __typename: 'LabeledEvent', label: { name }, actor, createdAt: this.#tick(issue) });
    issue.labels.push(name);
    return issue;
  }

  unlabel(issue, name) {
    issue.events.push({ __typename: 'UnlabeledEvent', label: { name }, createdAt: this.#tick(issue) });
    issue.labels = issue.labels.filter((each) => each !== name);
    return issue;
  }

  editIssue(issue, { title, body }) {
    const editedAt = this.#tick(issue);
    if (title) issue.events.push({ __typename: 'RenamedTitleEvent', previousTitle: issue.title });
    issue.revisions.unshift({ editedAt, diff: body });
    return Object.assign(issue, { title: title ?? issue.title, body, lastEditedAt: editedAt });
  }

  openPull({ branch, ...fields }) {
    const number = ++this.#numbers;
    this.pulls.push({
      ...{ id: `PR_${number}`, number, url: `${this.url}/pull/${number}`, createdAt: new Date().toISOString() },
      ...{ branch, head: this.tipOf(branch), headOwner: 'acme', base: 'main', title: branch, body: '' },
      ...{ state: 'OPEN', queued: false, comments: [], reviews: [], ...fields },
    });
    return this.pulls.at(-1);
  }

  review(pull, state, { author = 'maintainer', writer = true, body = '', comments = [] } = {}) {
    const id = `PRR_${pull.number}_${pull.reviews.length}`;
    const submittedAt = new Date().toISOString();
    pull.reviews.push({ id, state, author, writer, body, comments, submittedAt, url: `${pull.url}#${id}` });
    return id;
  }

  async #reply(request, operation, body) {
    if (!request.headers.authorization?.endsWith(this.token))
      return { status: 401, body: { message: 'Bad credentials' } };
    const fault = this.fault(operation);
    if (fault) return fault;
    if (request.url === '/graphql') return { body: await answer(this, body) };
    const job = Number(/^\/repos\/acme\/app\/actions\/jobs\/(\d+)\/logs$/.exec(request.url)?.[1]);
    const log = [...this.#runs.values()].find(({ id }) => id === job)?.log;
    return log ? { body: log } : { status: 404, body: { message: 'Not Found' } };
  }

  async #serve(request, response) {
    const sent = JSON.parse((await text(request)) || '{}');
    const operation = /^\s*(?:query|mutation) (\w+)/.exec(sent.query ?? '')?.[1] ?? 'JobLog';
    this.requests.push(operation);
    const { status = 200, headers, body } = await this.#reply(request, operation, sent);
    await this.beforeReply(operation);
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
    response.end(isText ? body : JSON.stringify(body));
  }
}
