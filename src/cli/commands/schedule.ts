import type { Command } from 'commander';
import { call } from '../../client/call';
import { action } from '../action';
import { nextRunText, renderSchedules } from '../render/orders';
import { type TaskFlags, taskOptionsOf, withTaskOptions } from '../task-options';
import { next } from '../terminal';

export function register(program: Command): void {
  const schedule = program.command('schedule').description('add a task at set times');

  action<TaskFlags & { cron: string }, [string, string]>(
    withTaskOptions(
      schedule
        .command('add <name> <title>')
        .description('add a task in this repository at each time of a cron line')
        .requiredOption('--cron <line>', 'minute, hour, day, month and weekday in local time, as in "0 2 * * 1"'),
    ),
    async ([name, title], options) => {
      const fields = await call('schedule add', { name, title, cron: options.cron, ...(await taskOptionsOf(options)) });
      const hint = next(`layby schedule run ${name} to try it now; layby service install to keep layby running`);
      return {
        fields,
        text: () => `Added the schedule ${name}. Its next run: ${nextRunText(fields.schedule)}.\n${hint}`,
      };
    },
  );

  action(schedule.command('list').description('show the schedules, with their next and last runs'), async () => {
    const fields = await call('schedule list', {});
    const none = `No schedules.\n${next('layby schedule add deps --cron "0 2 * * 1" "Update the dependencies"')}`;
    return { fields, text: () => (fields.schedules.length > 0 ? renderSchedules(fields.schedules) : none) };
  });

  action(schedule.command('pause <name>').description('keep a schedule from firing'), async ([name]) => ({
    fields: await call('schedule pause', { name }),
    text: () => `Paused the schedule ${name}.\n${next(`layby schedule resume ${name}`)}`,
  }));

  action(schedule.command('resume <name>').description('let a paused schedule fire again'), async ([name]) => {
    const fields = await call('schedule resume', { name });
    return { fields, text: () => `Resumed the schedule ${name}. Its next run: ${nextRunText(fields.schedule)}.` };
  });

  action(schedule.command('run <name>').description('fire a schedule now'), async ([name]) => {
    const fields = await call('schedule run', { name });
    const { task_id, skipped } = fields;
    const outcome = skipped ? `Skipped: its last task, ${task_id}, is still open.` : `Added ${task_id}.`;
    return { fields, text: () => `${outcome}\n${next(`layby task show ${task_id}`)}` };
  });

  action(schedule.command('remove <name>').description('remove a schedule; its tasks stay'), async ([name]) => ({
    fields: await call('schedule remove', { name }),
    text: () => `Removed the schedule ${name}.`,
  }));
}
