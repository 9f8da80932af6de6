// One world in which each test brings its own repository and developer.
import { APPROVE, TRACE } from './agents';
import { World } from './world';

export class Workshop extends World {
  private count = 0;

  constructor(config: object = {}) {
    super();
    const dev = this.agent('dev', `${TRACE}; RUN=$(grep -c developer "$WORLD/$LAYBY_TASK.runs"); . "$DEVELOPER"`);
    const ok = this.agent('ok', `ls -R >"$WORLD/$LAYBY_TASK.seen"; ${APPROVE}`);
    this.configure({ pools: { agents: { capacity: 4 } }, profiles: { dev, ok }, ...config });
  }

  newRepo(files: Record<string, string | object> = {}) {
    return this.makeRepo(`repo ${++this.count}`, files);
  }

  /** Adds a task whose developer runs this shell text, in which `$RUN` counts its runs. */
  work(repo: string, developer: string, flags: string[] = []) {
    const prelude = 'git() { command git -c user.name=Agent -c user.email=agent@example.invalid "$@"; }';
    const DEVELOPER = this.write(`developer-${++this.count}.sh`, `${prelude}\n${developer}\n`);
    return this.add('Add the thing', ['--reviewer', 'ok', ...flags], { cwd: repo, env: { DEVELOPER } });
  }

  /** The task once it has ended or needs a person. */
  settled(id: string) {
    return this.reaches(id, (task) => task.action || task.finished_at);
  }

  async resolve(id: string, choice: string) {
    await this.ok(['task', 'resolve', id, choice], { cwd: this.dir });
    return this.settled(id);
  }

  commit(repo: string, files: Record<string, string>, message = 'More') {
    for (const [path, content] of Object.entries(files)) this.write(`${repo}/${path}`, content);
    this.git(repo, 'add', '-A');
    this.git(repo, 'commit', '-qm', message);
    return this.git(repo, 'rev-parse', 'HEAD');
  }

  /** Every path that any of the task's own commits touches. */
  touched({ repo, base_commit, branch }) {
    const log = this.git(repo, 'log', '--format=', '--name-only', `${base_commit}..${branch}`);
    return [...new Set(log.split('\n').filter(Boolean))].sort();
  }

  developerRuns(id: string) {
    return this.lines(`${id}.runs`).filter((run) => run.startsWith('developer')).length;
  }
}
