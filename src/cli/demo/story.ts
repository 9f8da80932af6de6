import { setTimeout as sleep } from 'node:timers/promises';
import { call } from '../../client/call';
import { LaybyError } from '../../domain/errors';
import { eventText } from '../../domain/task/describe';
import type { TaskEvent } from '../../domain/task/events';
import { isFinished, type Task } from '../../domain/task/task';
import { shellQuote } from '../../domain/text';
import { HOUR } from '../../domain/time';
import { indent, isTerminal, paint, print } from '../terminal';
import type { DemoSetup } from './setup';

const READING_PAUSE_MS = 1200;
const FOLLOW_TIMEOUT_MS = 120_000;

const isNotable = (event: TaskEvent): boolean =>
  event.type === 'run_ended' ? event.stop !== 'finished' : /^(?:run_|check_|reviewed)/.test(event.type);

function describeEvent(event: TaskEvent, { reviews }: Task): string {
  const finding = event.type === 'reviewed' && reviews.find(({ round }) => round === event.round)?.findings[0];
  return finding ? `${eventText(event)}: ${finding.text}` : eventText(event);
}

const colourDiff = (diff: string): string =>
  diff.replace(/^\+.*/gm, (line) => paint('green', line)).replace(/^-.*/gm, (line) => paint('red', line));

/** Takes one task through a cap, a crash, a swap, two reviews and its landing, saying what happens on `fd`. */
export async function runDemo(setup: DemoSetup, fd: 1 | 2, signal: AbortSignal): Promise<Task> {
  const callOptions = { cwd: setup.repo, env: setup.env };
  const show = (text: string): void => print(indent(text, '   '), fd);
  const prompt = (command: string): void => show(`${paint('dim', '$')} ${paint('cyan', command)}`);
  let [chapters, eventsShown] = [0, 0];

  async function chapter(title: string): Promise<void> {
    await sleep(isTerminal(fd) ? READING_PAUSE_MS : 0, undefined, { signal });
    print(`\n${paint('bold', `${++chapters}. ${title}`)}`, fd);
  }

  async function type(args: string[], style = (output: string): string => output): Promise<void> {
    signal.throwIfAborted();
    prompt(['layby', ...args].map(shellQuote).join(' '));
    show(style((await setup.layby(args)).replace(/\n+Next: .*/, '')));
  }

  /** Prints the task's events as they come, until `isReached` is true. */
  async function follow(id: string, isReached: (task: Task) => boolean): Promise<Task> {
    for (const deadline = Date.now() + FOLLOW_TIMEOUT_MS; ; await sleep(100, undefined, { signal })) {
      const { task } = await call('task show', { id }, callOptions);
      for (const event of task.events.slice(eventsShown).filter(isNotable))
        show(`${paint('dim', '·')} ${describeEvent(event, task)}`);
      eventsShown = task.events.length;
      if (isReached(task)) return task;
      if (task.action || isFinished(task) || Date.now() > deadline) {
        throw new LaybyError('internal', `The demo's task went off its script: ${task.action?.reason ?? task.status}`);
      }
    }
  }

  print(`${paint('bold', 'layby demo')}: one task, in a temporary home and repository.`, fd);
  print('The agents are scripts, not models. The daemon, Temporal, git and the timers are real.', fd);

  await chapter('Add a task. Its developer hits a usage cap halfway.');
  await type(['task', 'add', 'Make slugify pass its test']);
  const id = (await call('task list', {}, callOptions)).tasks[0]?.id as string;
  setup.task = id;
  await follow(id, ({ waiting }) => waiting?.reason === 'usage_cap');

  await chapter('Kill the daemon and its server. The wait is a stored timer, so the task carries on at the reset.');
  const { daemon, temporal } = await call('status', {}, callOptions);
  const pids = [daemon.pid, temporal.pid as number];
  prompt(`kill -9 ${pids.join(' ')}`);
  for (const pid of pids) process.kill(pid, 'SIGKILL');
  await type(['task', 'list']);
  await follow(id, ({ waiting }) => Date.parse(waiting?.until ?? '') > Date.now() + HOUR);

  await chapter('The next cap lasts three days. Park the task and swap its developer; the work so far is kept.');
  await type(['task', 'park', id]);
  await type(['task', 'swap', id, '--developer', 'scripted-b']);
  await type(['task', 'resume', id]);

  await chapter("Each round ends with the repository's check and a review, until the reviewer approves.");
  await follow(id, ({ status }) => status === 'done');

  await chapter('The work waits on a branch of its own. Look at it.');
  await type(['review']);
  await type(['task', 'diff', id], colourDiff);

  await chapter('Land it. The check runs once more, on what main is about to become.');
  await type(['land', id]);
  return (await call('task show', { id }, callOptions)).task;
}
