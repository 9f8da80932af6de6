import { AGENTS, slotTicket } from '../domain/task-state';
import type { Engine } from './engine';

/** The calls of a `setup` or `check` that wait without their task's agent slot. */
export const scriptsInLine = new Set<{ task: string }>();

export const standsInLine = (task: string): boolean => [...scriptsInLine].some((call) => call.task === task);

export const hasSlot = ({ pools }: Engine, task: string): boolean =>
  pools.line(pools.idOf(AGENTS)).holders.has(slotTicket(task));
