import { LaybyError } from '../../domain/errors';
import { acceptanceCriteria, type Issue } from '../../domain/remote/issue';
import { type Task, TEXT_LIMITS } from '../../domain/task/task';
import { clip, oneLine, plain } from '../../domain/text';
import { recordCreatedBy } from '../../engine/temporal/own-id';
import { inheritable } from '../../home/environments';
import type { TaskOptions } from '../../operations/task-options';
import { inTurn } from '../../system/in-turn';
import type { Context } from '../context';
import { type AddInput, addTask, type NewTask, requireRoomInFamily, taskRequest } from './add';
import { openTaskOf, readIssues, requireNoOpenTask } from './origins';

function requireValidOptions({ title, body, issues, from, branch }: AddInput): void {
  const refuse = (message: string): never => {
    throw new LaybyError('invalid', message, { recovery: 'layby task add --help' });
  };
  if (issues.length === 0 && !title && !from) refuse('A task needs a title, or an issue to take one from.');
  if (issues.length > 1 && (title || body)) refuse('Each issue becomes a task of its own, so give no title or body.');
  if (from && (title || issues.length > 0)) refuse('A backlog has its own titles, so give no title or issue with it.');
  if (branch && (from || issues.length > 1))
    refuse('Each task needs a branch of its own, so give no name for them all.');
}

/** Only the text comes from the issue; every setting is the caller's. */
export function fromIssue(
  input: TaskOptions & { title?: string },
  { title, body, open, blockers, ...issue }: Issue,
  { engine }: Pick<Context, 'engine'>,
): NewTask {
  const text = plain(body).trim();
  const criteria = acceptanceCriteria(text).map((criterion) => clip(criterion, TEXT_LIMITS.criterion));
  const withoutTask = blockers.filter((blocker) => !openTaskOf(engine, blocker));
  return {
    ...input,
    issue,
    title: input.title ?? (oneLine(title, TEXT_LIMITS.title) || issue.key),
    body: input.body || clip(text, TEXT_LIMITS.body),
    accept: [...input.accept, ...criteria].slice(0, TEXT_LIMITS.criteria),
    after: [...input.after, ...blockers.flatMap((blocker) => openTaskOf(engine, blocker)?.id ?? [])],
    blockers: withoutTask.length > 0 ? withoutTask : undefined,
  };
}

/** One task, a backlog's, or one for each issue. Every issue is read before any task starts. */
export async function addTasks(input: AddInput, context: Context): Promise<Task[]> {
  const { engine, caller } = context;
  requireValidOptions(input);
  if (input.from) return (await import('./add-backlog')).addBacklog(input.from, input, context);
  if (input.issues.length === 0) return [await addTask({ ...input, title: input.title as string }, context)];

  const issues = await readIssues(input.issues, { env: inheritable(caller.env), cwd: caller.cwd });
  const requestFor = ({ url }: Issue): string => `${caller.request} ${url}`;
  // Serialized, so that two commands cannot both find that an issue has no task.
  return inTurn('issues', async () => {
    const fresh = issues.filter((issue) => !recordCreatedBy(engine.view, taskRequest(requestFor(issue), { issue })));
    for (const issue of fresh) requireNoOpenTask(engine, issue);
    requireRoomInFamily(context, fresh.length);
    const tasks: Task[] = [];
    for (const issue of issues) {
      const own = { ...context, caller: { ...caller, request: requestFor(issue) } };
      tasks.push(await addTask(fromIssue(input, issue, context), own));
    }
    return tasks;
  });
}
