// A workshop whose repositories have a check that logs each run, and that a test can hold.
import { existsSync, rmSync } from 'node:fs';
import { Workshop } from './repositories';
import { until } from './world';

// Red if a file named `bad` exists, or both `left` and `right`. Only a line's checkout is logged and held.
const CHECK = `case "$PWD" in */landings/*)
  git rev-parse HEAD >>"$WORLD/$NAME.checks"
  while [ -e "$WORLD/$NAME.hold" ]; do sleep 0.05; done
esac
[ ! -e bad ] && { [ ! -e left ] || [ ! -e right ] || { echo 'left meets right'; exit 1; }; }`;

export class Morning extends Workshop {
  private names = new Map<string, string>();

  private tasks = 0;

  constructor(config: object = {}) {
    super(config);
    // A repair runs in the environment of whoever lands, so a developer finds its script by the task's title.
    const title = 'grep -om1 "work-[0-9]*" "$WORLD/$LAYBY_TASK.developer.prompt" >>"$WORLD/$LAYBY_TASK.title"';
    this.env.DEVELOPER = this.write('developer.sh', `${title}\n. "$WORLD/$(head -1 "$WORLD/$LAYBY_TASK.title").sh"`);
    for (const role of ['AUTHOR', 'COMMITTER'])
      Object.assign(this.env, { [`GIT_${role}_NAME`]: 'Test', [`GIT_${role}_EMAIL`]: 'test@example.invalid' });
  }

  project(files: Record<string, string> = {}, settings: object = {}) {
    const name = `project${this.names.size}`;
    const repo = this.newRepo({ 'layby.yaml': { check: `NAME=${name}\n${CHECK}`, ...settings }, ...files });
    this.names.set(repo, name);
    return repo;
  }

  /** Adds a task. `first` is its developer's first run, and `later` any other. */
  queue(repo: string, first: string, { later = ':', flags = [] as string[] } = {}) {
    const title = `work-${++this.tasks}`;
    this.write(`${title}.sh`, `if [ "$RUN" = 1 ]; then ${first}\nelse ${later}\nfi`);
    return this.add(title, ['--reviewer', 'ok', ...flags], { cwd: repo });
  }

  /** Finished tasks, one for each of the developers' scripts. */
  async finished(repo: string, ...scripts: (string | [first: string, later: string])[]) {
    const ids: string[] = [];
    for (const [first, later] of scripts.map((each) => [each].flat()))
      ids.push(await this.queue(repo, first, { later }));
    for (const id of ids) await this.reaches(id, 'done');
    return ids;
  }

  /** The commits that the repository's line has checked. */
  checks(repo: string) {
    return this.lines(`${this.names.get(repo)}.checks`);
  }

  /** Starts `land`, and returns once its check runs. That goes on at `release`. */
  async landHeld(repo: string, args: string[]) {
    const [hold, before] = [this.write(`${this.names.get(repo)}.hold`, ''), this.checks(repo).length];
    const { done } = this.start(['land', ...args], { cwd: repo });
    await until(() => this.checks(repo).length > before);
    return { done, release: () => rmSync(hold) };
  }

  tip(repo: string, name = 'main') {
    return this.git(repo, 'rev-parse', name);
  }

  filesOf(repo: string, name = 'main') {
    return this.git(repo, 'ls-tree', '-r', '--name-only', name)
      .split('\n')
      .filter((path) => !/^(README.md|layby.yaml)$/.test(path));
  }

  async unlanded(repo: string) {
    return (await this.ok(['review'], { cwd: repo })).tasks;
  }

  /** What is left of a task in its repository and in the home. */
  async remains(id: string) {
    const { repo, branch, worktree } = await this.task(id);
    return { branch: this.git(repo, 'branch', '--list', branch) !== '', worktree: existsSync(worktree) };
  }
}
