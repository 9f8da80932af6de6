import type { RuntimeName } from '../../../domain/agent/agent';
import type { Runtime } from '../runtime';
import { claude } from './claude';
import { codex } from './codex';
import { command } from './command';
import { cursor } from './cursor';

export const runtimes: Record<RuntimeName, Runtime> = { claude, codex, cursor, command };
