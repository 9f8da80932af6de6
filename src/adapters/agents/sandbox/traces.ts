import { readdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { unlessInaccessible } from '../../../system/files';

const TRACE = /^\.(git|agents|aws|codex)$|\.claude-sandbox-quarantine-\w+$/;

/**
 * Codex mounts over empty folders that it makes in the git folder, and claude renames one of them. They stay if either is
 * killed, or both work at once. Call only when no agent runs in the repository.
 */
export function removeSandboxTraces(gitDir: string): void {
  for (const name of unlessInaccessible(() => readdirSync(gitDir)) ?? []) {
    const path = join(gitDir, name);
    if (TRACE.test(name) && unlessInaccessible(() => readdirSync(path))?.length === 0) rmdirSync(path);
  }
}
