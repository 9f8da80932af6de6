import type { Command } from 'commander';

export interface Group {
  /** The first words that it handles. */
  names: string[];
  load(): Promise<{ register(program: Command): void }>;
}

/** Every command, in the order of the help. Only the group that was typed is loaded. */
export const groups: Group[] = [
  { names: ['demo'], load: () => import('./commands/demo') },
  { names: ['init'], load: () => import('./commands/init') },
  { names: ['task', 'inbox'], load: () => import('./commands/task') },
  { names: ['review', 'land'], load: () => import('./commands/land') },
  { names: ['schedule'], load: () => import('./commands/schedule') },
  { names: ['intake'], load: () => import('./commands/intake') },
  { names: ['pause', 'unpause'], load: () => import('./commands/pause') },
  { names: ['account'], load: () => import('./commands/account') },
  { names: ['agent'], load: () => import('./commands/agent') },
  { names: ['report', 'prune'], load: () => import('./commands/upkeep') },
  { names: ['lock'], load: () => import('./commands/lock') },
  { names: ['wait'], load: () => import('./commands/wait') },
  { names: ['run', 'test'], load: () => import('./commands/run') },
  { names: ['emit', 'post', 'ask', 'answer'], load: () => import('./commands/messages') },
  { names: ['host'], load: () => import('./commands/host') },
  { names: ['stack'], load: () => import('./commands/stack') },
  { names: ['status'], load: () => import('./commands/status') },
  { names: ['dashboard', 'ui'], load: () => import('./commands/pages') },
  { names: ['start', 'stop', 'serve', 'logs'], load: () => import('./commands/daemon') },
  { names: ['doctor'], load: () => import('./commands/doctor') },
  { names: ['service'], load: () => import('./commands/service') },
  { names: ['completion'], load: () => import('./commands/completion') },
  { names: ['notify'], load: () => import('./commands/notify') },
  { names: ['mcp', 'call'], load: () => import('./commands/mcp') },
  { names: ['help'], load: () => import('./commands/help') },
];
