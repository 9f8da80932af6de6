// The page's copy of the daemon's tasks, kept up to date by the feed.

import type { Health } from '../../domain/health';
import { setFields } from '../../domain/set-fields';
import type { TaskRow } from '../../domain/task/task';
import { HEARTBEAT_MS, type PageUpdate, type Welcome } from '../wire';
import { bearer } from './token';

const RETRY_MS = 500;
const HIDDEN_MS = 20_000;

export interface Live {
  link: 'connecting' | 'up' | 'away' | 'refused';
  welcome?: Welcome;
  /** The daemon runs a different build from this page. */
  outdated: boolean;
  health?: Health;
  tasks: Map<string, TaskRow>;
}

export const live: Live = { link: 'connecting', outdated: false, tasks: new Map() };

/** Without topics, anything may have changed. */
type Listener = (topics?: string[]) => void;
const listeners = new Set<Listener>();
let clockOffset = 0;

export const now = (): number => Date.now() + clockOffset;

export function subscribe(listener: Listener): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

function applyUpdate({ welcome, tasks, gone, topics, health }: PageUpdate): void {
  const healthChanged = JSON.stringify(health) !== JSON.stringify(live.health);
  live.health = health;
  if (welcome) {
    live.outdated ||= live.welcome !== undefined && live.welcome.build !== welcome.build;
    setFields(live, { link: 'up', welcome, tasks: new Map() });
    clockOffset = welcome.now - Date.now();
  }
  for (const task of tasks) live.tasks.set(task.id, task);
  for (const id of gone) live.tasks.delete(id);
  if (welcome || healthChanged || topics.length > 0)
    for (const listener of listeners) listener(welcome ? undefined : topics);
}

/** Reads the feed until it ends, and returns the resulting connection state. */
async function readFeed(): Promise<Live['link']> {
  const controller = new AbortController();
  const watchdog = (): number => window.setTimeout(() => controller.abort(), 2.5 * HEARTBEAT_MS);
  let timer = watchdog();
  try {
    const { status, ok, body } = await fetch('/api/feed', {
      headers: { authorization: bearer() },
      signal: controller.signal,
    });
    if (!ok || !body) return status === 401 ? 'refused' : 'away';
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = '';
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      clearTimeout(timer);
      timer = watchdog();
      const lines = (rest + read.value).split('\n');
      rest = lines.pop() ?? '';
      for (const line of lines) applyUpdate(JSON.parse(line));
      // All tabs share six connections to a server, so a hidden tab disconnects and polls instead.
      if (document.hidden && lines.length > 0) return 'up';
    }
    return 'away';
  } catch {
    return 'away';
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}

export async function follow(): Promise<never> {
  let wake = (): void => {};
  document.addEventListener('visibilitychange', () => wake());
  // Another tab has signed in.
  window.addEventListener('storage', () => wake());
  for (;;) {
    const link = await readFeed();
    if (link !== live.link) {
      live.link = link;
      for (const listener of listeners) listener([]);
    }
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, document.hidden || link === 'refused' ? HIDDEN_MS : RETRY_MS);
    });
  }
}
