import type { Command } from 'commander';
import { shellQuote } from '../../domain/text';
import { CLI_PATH } from '../../system/paths';
import { action, Interrupted } from '../action';
import { paint } from '../terminal';

export function register(program: Command): void {
  action(
    program
      .command('demo')
      .description('watch scripted agents take a task through a cap, a crash, a review and its landing'),
    async (_args, { json }) => {
      const [{ DemoSetup }, { runDemo }, { findTemporal }, { default: which }] = await Promise.all([
        import('../demo/setup'),
        import('../demo/story'),
        import('../../daemon/server/binary'),
        import('which'),
      ]);
      const controller = new AbortController();
      // These handlers stay registered, so that a second Ctrl-C cannot cut the clean-up short.
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
        process.on(signal, () => controller.abort(new Interrupted(signal)));

      const setup = new DemoSetup(await findTemporal());
      try {
        await setup.build();
        const task = await runDemo(setup, json ? 2 : 1, controller.signal);
        const layby = which.sync('layby', { nothrow: true }) ? 'layby' : `node ${shellQuote(CLI_PATH)}`;
        const next = `${layby} task add "Fix the failing test"`;
        const ending =
          '\nThe temporary files are gone. Try it in a repository of yours, with claude, codex or cursor-agent installed:';
        return { fields: { task, next }, text: () => `${ending}\n\n   ${paint('bold', next)}` };
      } catch (error) {
        throw controller.signal.reason ?? error;
      } finally {
        await setup.remove();
      }
    },
  );
}
