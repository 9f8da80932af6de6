import type { Rule } from './rules';

const OPERATIONS: Record<Rule['access'], (filter: string) => string> = {
  write: (filter) => `(allow file-read-data file-write* ${filter})`,
  read: (filter) => `(allow file-read-data ${filter}) (deny file-write* ${filter})`,
  // Metadata stays readable, or no path that leads through a hidden folder could be resolved.
  none: (filter) => `(deny file-read-data file-write* ${filter})`,
};

/** The arguments of macOS's `sandbox-exec`, where the last rule that matches wins. Paths are passed as parameters. */
export function seatbeltArgs(rules: Rule[]): string[] {
  const profile = [
    '(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))',
    // A set-user-id program cannot start in a sandbox, and test runners use this one to find their children.
    '(allow process-exec (with no-sandbox) (literal "/bin/ps"))',
    ...rules.map(({ access }, index) => OPERATIONS[access](`(subpath (param "PATH_${index}"))`)),
  ];
  return ['-p', profile.join('\n'), ...rules.flatMap(({ path }, index) => ['-D', `PATH_${index}=${path}`])];
}
