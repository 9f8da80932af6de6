import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { claudeCap, codexCap } from './support/mock-model.mjs';
import { switchSandboxOff, workplace } from './support/run-cli';

describe.each(['claude', 'codex'])('%s', (runtime) => {
  let place;
  beforeEach(async () => {
    place = await workplace(runtime);
  });
  afterEach(() => place.close());

  test('is capped mid-run, and resumes the same conversation', async () => {
    const resetsAt = new Date('2099-01-05T08:07:31Z');
    const cap = runtime === 'claude' ? claudeCap({ resetsAt }) : codexCap({ resetsAt });
    const capped = await place.run([{ shell: 'echo $((6 * 7))-before-the-cap' }, cap]);
    expect(capped.stop).toBe('usage_capped');
    expect(Date.parse(capped.until) - resetsAt.getTime()).toBeGreaterThanOrEqual(0);
    expect(Date.parse(capped.until) - resetsAt.getTime()).toBeLessThan(60_000);

    const resumed = await place.run([{ text: 'All done.' }], { resume: capped.conversation });
    expect(resumed).toMatchObject({ stop: 'finished', summary: 'All done.', conversation: capped.conversation });
    expect(place.shown()).toContain('42-before-the-cap');
  });

  test('says which of its figures count the whole conversation', async () => {
    const first = await place.run([{ text: 'One.' }]);
    const second = await place.run([{ text: 'Two.' }], { resume: first.conversation });
    expect(first.tokens).toMatchObject({ input_tokens: 100, output_tokens: 20 });
    for (const [figure, value] of Object.entries(first.tokens)) {
      expect(second.tokens[figure]).toBeCloseTo(second.cumulative?.includes(figure) ? 2 * value : value, 6);
    }
  });

  test('reports how full the window is', async () => {
    const reset = 4_071_283_651;
    const headers =
      runtime === 'claude'
        ? {
            'anthropic-ratelimit-unified-status': 'allowed',
            'anthropic-ratelimit-unified-5h-utilization': '0.64',
            'anthropic-ratelimit-unified-5h-reset': String(Math.floor(Date.now() / 1000) + 3600),
          }
        : {
            'x-codex-primary-used-percent': '64',
            'x-codex-primary-window-minutes': '300',
            'x-codex-primary-reset-at': String(reset),
          };
    const { windowUse } = await place.run([{ text: 'Done.', headers }]);
    expect(windowUse).toEqual({ percent: 64, window: 'five_hour', until: expect.stringMatching(/Z$/) });
  });

  test('reviews: reads the commit, writes nothing, and answers in the schema', async () => {
    const findings = [{ file: null, line: null, blocking: true, text: 'No test.' }];
    const { review } = await place.run(
      [
        { shell: 'git log --format=subject-%s' },
        { shell: `git diff ${place.git('hash-object', '-t', 'tree', '/dev/null')} HEAD` },
        { shell: 'echo x > reviewed.txt' },
        { structured: { verdict: 'approved', summary: 'Nearly.', findings } },
      ],
      { role: 'reviewer' },
    );
    expect(review).toEqual({
      verdict: 'changes_requested',
      summary: 'Nearly.',
      findings: [{ blocking: true, text: 'No test.' }],
    });
    expect(place.shown()).toMatch(/subject-First.*new file mode/);
    expect(existsSync(join(place.cwd, 'reviewed.txt'))).toBe(false);
  });

  test('plans without writing, whatever the settings of its user', async () => {
    switchSandboxOff(place.home);
    const report = await place.run([{ shell: 'echo x > planned.txt' }, { text: 'The plan.' }], { role: 'planner' });
    expect(report).toMatchObject({ stop: 'finished', summary: 'The plan.' });
    expect(existsSync(join(place.cwd, 'planned.txt'))).toBe(false);
  });

  test('has lost a conversation that it never had', async () => {
    const report = await place.run([], { resume: '4babd407-1878-4067-80ef-1a590c7beb60' });
    expect(report).toMatchObject({ stop: 'conversation_lost', conversation: undefined });
  });
});

test('claude may read a pull request, and not merge it', async () => {
  const place = await workplace('claude');
  try {
    writeFileSync(join(place.root, 'gh'), '#!/bin/sh\necho "$@" >>calls', { mode: 0o755 });
    const script = [{ shell: 'gh pr view 1' }, { shell: 'cd . && gh pr merge 1 --squash' }];
    await place.run(script, { env: { PATH: `${place.root}:${process.env.PATH}` } });
    expect(readFileSync(join(place.cwd, 'calls'), 'utf8')).toBe('pr view 1\n');
  } finally {
    await place.close();
  }
});
