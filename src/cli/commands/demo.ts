import type { Command } from 'commander';
import { shellQuote } from '../../domain/text';
import { CLI_PATH } from '../../system/paths';
import { action, Interrupted } from '../action';
import { paint } from '../terminal';

export function register(program: Command): void {
  action(
    program.command('demo').description('watch scripted agents take a task through a cap, a crash and a review'),
    async (_args, { json }) => {
      const [{ DemoSetup }, { runDemo }, { findTemporal }, { default: which }] = await Promise.all([
        import('../demo/setup'),
        import('../demo/story'),
        import('../../daemon/server/binary'),
        import('which'),
      ]);
      const stopper = new AbortController();
      // These stay on, so that a second Ctrl-C cannot cut the clean-up short.
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
        process.on(signal, () => stopper.abort(new Interrupted(signal)));

      const stage = new DemoSetup(await findTemporal());
      try {
        await stage.build();
        const task = await runDemo(stage, json ? 2 : 1, stopper.signal);
        const layby = which.sync('layby', { nothrow: true }) ? 'layby' : `node ${shellQuote(CLI_PATH)}`;
        const next = `${layby} task add "Fix the failing test"`;
        const ending =
          '\nThe temporary files are gone. Try it in a repository of yours, with claude, codex or cursor-agent installed:';
        return { fields: { task, next }, text: () => `${ending}\n\n   ${paint('bold', next)}` };
      } catch (error) {
        throw stopper.signal.reason ?? error;
      } finally {
        await stage.remove();
      }
    },
  );
}
