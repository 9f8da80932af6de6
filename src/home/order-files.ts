// The files of schedules and intakes.
import { existsSync, rmSync } from 'node:fs';
import { type OrderKind, orderName } from '../domain/orders/order';
import type { Env } from '../domain/process';
import { damagedFile, readJson, writeAtomic, writeJson } from '../system/files';
import { shortHash } from '../system/hash';
import { inHome } from '../system/paths';
import { removeEnv, saveEnv } from './environments';

const optionsFile = (kind: OrderKind, id: string): string => inHome('orders', `${orderName(kind, id)}.json`);

/** The options are kept out of history because they hold the attachments. */
export function saveOrderFiles(kind: OrderKind, id: string, env: Env, options: object): void {
  saveEnv(orderName(kind, id), env);
  writeJson(optionsFile(kind, id), options);
}

export function savedOptions<Options>(kind: OrderKind, id: string): Options {
  const advice = `remove the ${kind} and add it again`;
  const options = readJson<Options>(optionsFile(kind, id), advice);
  if (!options) throw damagedFile(optionsFile(kind, id), 'it is missing', advice);
  return options;
}

export function removeOrderFiles(kind: OrderKind, id: string): void {
  removeEnv(orderName(kind, id));
  rmSync(optionsFile(kind, id), { recursive: true, force: true });
}

/** A mark for each issue that has had its task. It outlasts the task's record and the intake. */
const takenFile = (issueId: string): string => inHome('taken-issues', shortHash(issueId, 20));

export const wasTaken = (issueId: string): boolean => existsSync(takenFile(issueId));
export const markTaken = (issueId: string, url: string): void => writeAtomic(takenFile(issueId), `${url}\n`);
