import { listChanges } from '../../adapters/git/changes';
import { fastForward, findBranchUse } from '../../adapters/git/fast-forward';
import type { Combination, MoveResult } from '../../domain/landing/advance';
import type { LinePlace } from '../../domain/landing/line';
import { clip } from '../../domain/text';
import { loadEnv } from '../../home/environments';
import { taskEnvName } from '../../home/task-files';
import { flushDisks } from '../../system/flush';
import { inTurn } from '../../system/in-turn';
import { obstaclesIn } from './obstacles';

/** Moves the base to the combination's commit. It is never cancelled: the user's files must not be left half changed. */
export function moveBase(line: LinePlace, { tip, members }: Combination): Promise<MoveResult> {
  const { id, git_dir, base } = line;
  const { task: last, commit: to } = members.at(-1) as Combination['members'][number];
  return inTurn(`move the base of ${id}`, async () => {
    const env = loadEnv(taskEnvName(last));
    const use = await findBranchUse(git_dir, env, base);
    const result = await fastForward(git_dir, env, { branch: base, from: tip, to }, use);
    // After a power cut, files that git had not flushed would look like the user's edits.
    if (result.outcome === 'moved' && use) await flushDisks(use.checkout);
    if (result.outcome !== 'refused') return result;
    // An editor's `git status` holds the index for a moment. An error has the step tried again.
    if (/\.lock'/.test(result.message)) throw new Error(`Git could not move ${base}: ${clip(result.message, 1000)}`);

    const obstacleTo = await obstaclesIn(line, env, use);
    const blocked: Record<string, string> = {};
    for (const [index, { task, commit }] of members.entries()) {
      const reason = await obstacleTo(
        await listChanges(git_dir, env, 'diff-tree', members[index - 1]?.commit ?? tip, commit),
      );
      if (reason) blocked[task] = reason;
    }
    if (Object.keys(blocked).length > 0) return { outcome: 'refused', blocked };
    const reason = `Git will not move ${base}${use ? ` in ${use.checkout}` : ''}. Put that right, then resume.\n${clip(result.message, 1500)}`;
    return { outcome: 'refused', blocked: Object.fromEntries(members.map(({ task }) => [task, reason])) };
  });
}
