// `git stash`, and `stash@{n}` in other commands, with the checkout's own stash in the place of the shared one.
import { existsSync } from 'node:fs';
import { addEntry, dropEntry, entriesOf, OWN_STASH, pushEntry, recoverEntries, SHARED_STASH } from './own-stash';
import { type RealGit, Refusal } from './real-git';

const REVISION = /^(--source=|\^|[^\s:-][^\s:]*\.\.)?(?:refs\/)?stash(?=$|@\{|[\^~:]|\.\.)/;
const TAKES_TEXT = /^(?:-[mSGbBe]|--message|--grep|--author|--orphan)$/;
const TAKES_REVISIONS = new Set(
  `archive branch cat-file checkout cherry-pick diff diff-tree difftool log ls-tree merge read-tree rebase reflog reset
  restore rev-list rev-parse show show-ref switch update-ref`.split(/\s+/),
);

const isQuiet = (args: string[]): boolean => args.includes('-q') || args.includes('--quiet');
const isOption = (arg: string): boolean => arg.startsWith('-');

/** The arguments of any other command, with the revisions that name the stash renamed. */
export function namingOwnStash(git: RealGit, command: string, args: string[]): string[] {
  if (!TAKES_REVISIONS.has(command)) return args;
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  // A file or a branch may be called `stash` too.
  const isOtherName = (arg: string, index: number): boolean =>
    arg === 'stash' &&
    ((['branch', 'switch'].includes(command) && args.slice(0, index).every(isOption)) ||
      (end === args.length && (existsSync(arg) || git.tryRead('ls-files', '--error-unmatch', arg) !== undefined)) ||
      git.tryRead('show-ref', '--verify', 'refs/heads/stash') !== undefined);
  return args.map((arg, index) =>
    index >= end || TAKES_TEXT.test(args[index - 1] ?? '') || isOtherName(arg, index)
      ? arg
      : arg.replace(REVISION, `$1${OWN_STASH}`),
  );
}

interface Chosen {
  commit: string;
  /** Absent for a commit that was named directly. */
  index?: number;
}

function choose(git: RealGit, name = '0'): Chosen {
  const own = entriesOf(git, OWN_STASH);
  const number = /^(?:(\d{1,6})|(?:refs\/)?stash(?:@\{(\d+)\})?)$/.exec(name);
  if (number) {
    const index = Number(number[1] ?? number[2] ?? 0);
    const entry = own[index];
    if (entry) return { commit: entry.commit, index };
    const problem = own.length === 0 ? 'No stash entries found' : `stash@{${index}} is not a valid reference`;
    throw new Refusal(`${problem}. A task sees only the entries that it has made itself.`);
  }
  const commit = git.tryRead('rev-parse', '--verify', '--quiet', name.replace(REVISION, `$1${OWN_STASH}`));
  if (!commit) throw new Refusal(`${name} is not a valid reference`);
  const index = own.findIndex((entry) => entry.commit === commit);
  if (index >= 0) return { commit, index };
  if (entriesOf(git, SHARED_STASH).some((entry) => entry.commit === commit))
    throw new Refusal(`${name} is in the user's stash, which a task cannot use.`);
  return { commit };
}

function drop(git: RealGit, { commit, index }: Chosen, args: string[]): number {
  if (index === undefined) throw new Refusal(`'${commit}' is not a stash reference`);
  dropEntry(git, index);
  if (!isQuiet(args)) console.log(`Dropped refs/stash@{${index}} (${commit})`);
  return 0;
}

function list(git: RealGit, args: string[]): number {
  if (entriesOf(git, OWN_STASH).length === 0) return 0;
  const log = git.read('log', '--format=%gd: %gs', '-g', '--first-parent', ...args, OWN_STASH, '--');
  if (log) process.stdout.write(`${log.replaceAll('worktree/stash@{', 'stash@{')}${args.includes('-z') ? '' : '\n'}`);
  return 0;
}

function store(git: RealGit, args: string[]): number {
  const flag = args.findIndex((arg) => /^(?:-q?m|--message)$/.test(arg));
  const attached = args.map((arg) => /^(?:-m|--message=)(.+)/s.exec(arg)?.[1]).find(Boolean);
  const commits = args.filter((arg, index) => !isOption(arg) && (flag < 0 || index !== flag + 1));
  if (commits.length !== 1) throw new Refusal('"git stash store" requires one <commit> argument');
  const message = (flag < 0 ? attached : args[flag + 1]) || 'Created via "git stash store".';
  addEntry(git, choose(git, commits[0]).commit, message);
  return 0;
}

/** Runs a command that takes one entry, with the entry's commit for its name. */
function useEntry(git: RealGit, command: string, args: string[]): number {
  const [options, names] = [args.filter(isOption), args.filter((arg) => !isOption(arg))];
  const branch = command === 'branch' ? names.splice(0, 1) : [];
  if (command === 'branch' && branch.length === 0) throw new Refusal('No branch name specified');
  if (names.length > 1) throw new Refusal(`Too many revisions specified: ${names.join(' ')}`);
  const chosen = choose(git, names[0]);
  if (command === 'drop' || (command === 'pop' && chosen.index === undefined)) return drop(git, chosen, args);
  const code = git.run('stash', command === 'pop' ? 'apply' : command, ...options, ...branch, chosen.commit);
  if (command === 'pop' && code !== 0) console.log('The stash entry is kept in case you need it again.');
  const drops = code === 0 && ['pop', 'branch'].includes(command) && chosen.index !== undefined;
  return drops ? drop(git, chosen, args) : code;
}

/** `git stash`, in a checkout of the task's own. */
export async function stash(git: RealGit, args: string[]): Promise<number> {
  const [command = 'push', ...rest] = isOption(args[0] ?? '') ? ['push', ...args] : args;
  if (command === 'create' || rest[0] === '-h' || rest[0] === '--help') return git.run('stash', ...args);
  if (command === 'push' || command === 'save') return pushEntry(git, args);
  await recoverEntries(git);
  if (['apply', 'branch', 'drop', 'pop', 'show'].includes(command)) return useEntry(git, command, rest);
  if (command === 'list') return list(git, rest);
  if (command === 'store') return store(git, rest);
  if (command === 'clear' && rest.length === 0) return git.run('update-ref', '-d', OWN_STASH);
  throw new Refusal(`"git stash ${args.join(' ')}" cannot be used in a task.`);
}
