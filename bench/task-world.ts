// A home with scripted agents that note when they start and end.
import { call } from '../src/client/call';
import { DAY, iso } from '../src/domain/time';
import { answer } from '../test/support/agents';
import { World } from '../test/support/world';

const stamp = (name: string): string => `echo $EPOCHREALTIME >>"$WORLD/$LAYBY_TASK.${name}"`;
const capAt = (until: string): string =>
  `echo "{\\"stop\\":\\"usage_capped\\",\\"until\\":\\"${until}\\"}" >"$LAYBY_RESULT"`;

export class TaskWorld extends World {
  constructor() {
    super();
    const bash = (name: string, body: string): object => ({
      runtime: 'command',
      bin: this.write(`bin/${name}`, `#!/bin/bash\n${body}\n`, 0o755),
    });
    const once = (first: string): string =>
      `${stamp('start')}; mkdir "$WORLD/$LAYBY_TASK.once" 2>/dev/null && { ${first}; exit; }; echo x >x`;
    this.configure({
      pools: { agents: { capacity: 4 } },
      profiles: {
        ok: bash('ok', `${stamp('review')}; ${answer({ verdict: 'approved', summary: '', findings: [] })}`),
        dev: bash('dev', `${stamp('start')}; echo $LAYBY_TASK >x; sleep \${WORK:-0}; ${stamp('end')}`),
        stops: bash('stops', once(answer({ stop: 'billing' }))),
        brief: bash('brief', once(capAt('$RESET'))),
        capped: bash('capped', capAt(iso(Date.now() + DAY))),
      },
    });
  }

  /** When a task's agent noted `name`, in milliseconds. */
  timeOf(id: string, name: 'start' | 'end' | 'review', index = 0): number {
    return Number(this.lines(`${id}.${name}`)[index]) * 1000;
  }

  /** Adds a task through the library. */
  async begin(developer: string, more: object = {}, cwd = this.repo): Promise<string> {
    const how = { env: { ...this.env, ...more }, cwd };
    return (await call('task add', { title: 'Bench', developer, reviewer: 'ok' }, how)).task_id;
  }

  /** Waits until a task has ended or needs a person. */
  async settle(id: string): Promise<string> {
    await call('task wait', { id }, { env: this.env });
    return id;
  }
}
