import type { Notification } from '../../adapters/notify/channel';
import { CHANNEL_NAMES, enabledChannels } from '../../adapters/notify/channels';
import { lastValidConfig } from '../../config/home-config';
import { NOTICES, type Notice } from '../../domain/notices';
import { type Kind, splitWorkflowId, workflowIdOf } from '../../domain/records';
import { stoppedByLogin } from '../../domain/task/task';
import { clip, oneLine, plain } from '../../domain/text';
import { shortHash } from '../../system/hash';
import type { Reactor } from '../reactor';
import type { ViewEntry } from '../view/view';
import { ChannelSender } from './channel-sender';
import { type Outbox, readOutbox, saveOutbox } from './outbox';

function notificationFor(subject: string, notice: Notice): Notification {
  const texts = { title: oneLine(notice.title), message: clip(plain(notice.message), 1500) };
  return { id: shortHash(`${subject} ${notice.type} ${notice.at}`, 16), subject, ...notice, ...texts };
}

function notificationOfEntry({ kind, id, value }: ViewEntry, host: string): Notification | undefined {
  const notice = (NOTICES[kind] as ((record: unknown) => Notice | undefined) | undefined)?.(value);
  return notice?.host === host ? notificationFor(workflowIdOf(kind, id), notice) : undefined;
}

/** Sends notifications for this host's records. It runs outside the workflows, so it cannot delay them. */
export const notify: Reactor = (engine) => {
  const { view, host, stopping } = engine;
  const stored = readOutbox();
  const outbox: Outbox = { seen: {}, pending: stored?.pending ?? [] };
  const senders = CHANNEL_NAMES.map((name) => new ChannelSender(name, outbox, stopping));

  /** Whether another task has told of the same failed login, since this one was last resumed. */
  function loginWasReported(subject: string): boolean {
    const { kind, id } = splitWorkflowId(subject);
    const task = kind === 'task' ? view.get('task', id) : undefined;
    if (!task?.action?.account) return false;
    const resumedAt = task.events.findLast(({ type }) => type === 'resumed')?.at ?? '';
    return stoppedByLogin(view.list('task'), task).some((other) => {
      const entry = other.id !== id && (other.action?.opened_at ?? '') > resumedAt && view.entry('task', other.id);
      const message = entry && notificationOfEntry(entry, host);
      return message && outbox.seen[message.subject] === message.id;
    });
  }

  function enqueue(message: Notification): void {
    outbox.seen[message.subject] = message.id;
    if (loginWasReported(message.subject)) return;
    for (const channel of enabledChannels(lastValidConfig().notify))
      outbox.pending.push({ message, channel, attempt: 1, due: Date.now() });
  }

  function dispatch(): void {
    saveOutbox(outbox);
    for (const sender of senders) sender.wake();
  }

  for (const message of view.entries().flatMap((entry) => notificationOfEntry(entry, host) ?? [])) {
    // Without a stored outbox, every existing notice counts as already sent.
    if (stored && stored.seen[message.subject] !== message.id) enqueue(message);
    else outbox.seen[message.subject] = message.id;
  }
  dispatch();

  engine.sendNotice = (subject, notice) => {
    enqueue(notificationFor(subject, notice));
    dispatch();
  };

  for (const kind of Object.keys(NOTICES) as Kind[]) {
    view.on(kind, ({ id }) => {
      const entry = view.entry(kind, id);
      if (!entry) delete outbox.seen[workflowIdOf(kind, id)];
      const message = entry && notificationOfEntry(entry, host);
      if (!message || outbox.seen[message.subject] === message.id) return;
      enqueue(message);
      dispatch();
    });
  }
};
