// Who does the soak's tasks, and the scripted agents that do so by default.
import { answer } from '../../test/support/agents';
import type { World } from '../../test/support/world';

/** What is to happen to one task. */
export interface Plan {
  /** The reviewer asks for changes in all but the last. */
  rounds: number;
  /** Whose first run hits a cap. */
  capped?: 'developer' | 'reviewer';
  capSeconds: number;
}

export interface Agents {
  /** The profile of both developer and reviewer. */
  profile: object;
  repo: string;
  tasksAtOnce: number;
  /** Readies them for the next task, and gives the variables to add it with. */
  prepare(plan: Plan): Record<string, string>;
}

/** The developer adds the line `round N` to this in each round. */
export const WORK_FILE = 'soak-work.txt';
export const PROJECT = { check: `test -s ${WORK_FILE}` };

export const APPROVAL = { verdict: 'approved', summary: 'Fine.', findings: [] };
export const REJECTION = {
  verdict: 'changes_requested',
  summary: 'Close.',
  findings: [{ file: WORK_FILE, line: 1, blocking: true, text: 'Add a line.' }],
};

const SCRIPT = `cat >/dev/null
if [ "$SOAK_CAPPED" = "$LAYBY_ROLE" ] && mkdir "$WORLD/$LAYBY_TASK.capped" 2>/dev/null; then
  echo "{\\"stop\\":\\"usage_capped\\",\\"until\\":\\"$(date -u -d "$SOAK_CAP_SECONDS seconds" +%FT%TZ)\\"}" >"$LAYBY_RESULT"
elif [ "$LAYBY_ROLE" = developer ]; then echo "round $LAYBY_ROUND" >>${WORK_FILE}
elif [ "$LAYBY_ROUND" -lt "$SOAK_ROUNDS" ]; then ${answer(REJECTION)}
else ${answer(APPROVAL)}; fi`;

export const scriptedAgents = (world: World): Agents => ({
  profile: world.agent('scripted', SCRIPT),
  repo: world.makeRepo('project', { 'layby.yaml': PROJECT }),
  tasksAtOnce: 3,
  prepare: ({ rounds, capped = '', capSeconds }) => ({
    SOAK_ROUNDS: String(rounds),
    SOAK_CAPPED: capped,
    SOAK_CAP_SECONDS: String(capSeconds),
  }),
});
