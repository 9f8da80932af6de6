// Files in the home whose record has been deleted, or was never made. A worktree is never among them.
import { readdirSync, rmSync, statSync } from 'node:fs';
import { workflowIdOf } from '../../domain/records';
import { HOUR } from '../../domain/time';
import { readSlot } from '../../home/lease-files';
import { unlessMissing } from '../../system/files';
import { log } from '../../system/log';
import { inHome } from '../../system/paths';
import type { Engine } from '../engine';

/** For each folder, the workflow that an entry of this name belongs to. */
const OWNERS: Record<string, (name: string) => string | undefined> = {
  tasks: (id) => workflowIdOf('task', id),
  reviews: (id) => workflowIdOf('task', id),
  runs: (id) => workflowIdOf('run', id),
  stacks: (id) => workflowIdOf('lease', id),
  slots(name) {
    const lease = name.endsWith('.json') && readSlot(name.slice(0, -'.json'.length)).lease;
    return lease ? workflowIdOf('lease', lease) : undefined;
  },
  orders: (name) => /^(schedule|intake)-(\w+)\./.exec(name)?.slice(1).join('/'),
  env: (name) => /^(task|lease|wait|schedule|intake)-(\w+)\.json(?:\.\d+\.tmp)?$/.exec(name)?.slice(1).join('/'),
};

/** Removes the orphans that have not changed for `keepMs`. */
export async function removeOrphans({ view, loader }: Engine, keepMs: number): Promise<void> {
  for (const [folder, ownerOf] of Object.entries(OWNERS)) {
    // An environment holds secrets, and only a running workflow needs it.
    const secret = folder === 'env';
    const before = Date.now() - (secret ? Math.min(keepMs, HOUR) : keepMs);
    for (const name of unlessMissing(() => readdirSync(inHome(folder))) ?? []) {
      const [path, owner] = [inHome(folder, name), ownerOf(name)];
      if (!owner) continue;
      const orphaned = (): boolean => {
        const entry = view.byWorkflowId(owner);
        const changed = (): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? before;
        return (secret ? !entry?.open : !entry) && changed() < before;
      };
      if (!orphaned()) continue;
      // The view can lag, so confirm with Temporal.
      await loader.read(owner);
      try {
        if (orphaned()) rmSync(path, { recursive: true, force: true });
      } catch (error) {
        log(`could not remove ${path}`, error);
      }
    }
  }
}
