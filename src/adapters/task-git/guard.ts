// Mistakes that no sandbox of files can stop: a push, a merge on GitHub and, in claude's sandbox, which leaves all of
// git's refs writable, a change to the user's branches. These are parts of a sandboxed task's `git` and `gh`.

import { join } from 'node:path';
import { shellQuote } from '../../domain/text';
import { writeCommand } from '../../home/cli-on-path';

// Git's transaction hook sees every ref that a command would change, however the command was spelled.
const BRANCH_HOOK = `[ "$1" = prepared ] || exit 0
status=0
while read -r old new ref; do
  case $ref in refs/heads/layby/*) ;; refs/heads/*)
    [ "$new" != "$(git rev-parse -q --verify "$ref")" ] || continue
    echo "error: A task may make and change only branches under layby/, not \${ref#refs/heads/}. Work on the task's own." >&2
    status=1 ;;
  esac
done
exit $status`;

/**
 * Shell text for the `git` shim, whose variables and functions it uses. The hook takes the place of the user's hooks,
 * so it is set only for a command that could change another branch. Git cannot undo a rename that the hook stops.
 */
export function guardScript(folder: string, git: string): string {
  const hooks = join(folder, 'hooks');
  writeCommand(join(hooks, 'reference-transaction'), BRANCH_HOOK);
  return `refuse() {
  layby_why=$1; shift
  if in_repository "$@"; then echo "error: A task $layby_why." >&2; exit 1; fi
}
layby_guard=
case $layby_command:" $* " in
push:*' --dry-run '* | push:*' -n '*) ;;
push:*) refuse 'does not push. layby delivers its branch once that has been reviewed' "$@" ;;
branch:*' -'[mMcC]' '* | branch:*' --move '* | branch:*' --copy '*) refuse 'keeps the names of branches' "$@" ;;
branch:* | update-ref:* | fetch:*:* | checkout:*' -'[bB]* | switch:*' -'[cC]* | switch:*'-create'*) layby_guard=1 ;;
am:* | cherry-pick:* | commit:* | merge:* | pull:* | rebase:* | reset:* | revert:*)
  layby_query='symbolic-ref -q HEAD'
  case $(ask "$@") in '' | refs/heads/layby/*) ;; *) layby_guard=1 ;; esac ;;
esac
if [ -n "$layby_guard" ] && in_repository "$@"; then
  exec ${shellQuote(git)} -c maintenance.auto=false -c ${shellQuote(`core.hooksPath=${hooks}`)} "$@"
fi`;
}

/** A login that `gh` has stored works for an agent too. */
export const ghScript = (gh: string): string => `case "$1 $2" in 'pr merge')
  echo "error: A task does not merge a pull request." >&2; exit 1 ;;
esac
exec ${shellQuote(gh)} "$@"`;
