import { type Fault, withoutCredentials } from '../../domain/remote/fault';
import { oneLine } from '../../domain/text';
import { MINUTE, SECOND } from '../../domain/time';
import type { ExecResult } from '../../system/processes/exec';

const NOT_LOGGED_IN = 4;
const BAD_LOGIN = /HTTP 401|Bad credentials|gh auth (?:login|refresh)|required scopes|SAML/i;
const THROTTLED = /rate limit|HTTP 429|submitted too quickly|abuse detection/i;
// Go's error for an unanswered request always has the method and URL, whatever the underlying network error.
const OUTAGE =
  /HTTP (?:5\d\d|408)|status code: 5\d\d|error connecting to|\b(?:Get|Post) "?http|(?:dial|read|write) (?:tcp|unix)|http2: |connection (?:reset|refused)|timeout|timed out|\bEOF\b|stream error|Something went wrong|try the merge again/i;
const MISSING = /Could not resolve to an? |HTTP 404|HTTP 410/;

/** When GitHub allows the next request. It asks for a minute's pause where it names no time. */
function resetOf(headers: Map<string, string>, now: number): number {
  const after = Number(headers.get('retry-after'));
  if (after > 0) return now + after * SECOND;
  const reset = Number(headers.get('x-ratelimit-reset')) * SECOND;
  return headers.get('x-ratelimit-remaining') === '0' && reset > 0 ? reset : now + MINUTE;
}

/** What a failed run of `gh` means. */
export function ghFault({ code, stderr }: ExecResult, headers = new Map<string, string>(), now = Date.now()): Fault {
  const message = oneLine(withoutCredentials(stderr), 600) || `gh exited with ${code}`;
  if (code === 127) {
    return { kind: 'refused', message: 'gh could not be started', fix: 'Install the GitHub CLI and put it on PATH.' };
  }
  if (THROTTLED.test(stderr)) return { kind: 'throttled', message, until: resetOf(headers, now) };
  if (/no git remotes|none of the git remotes/.test(stderr)) {
    return { kind: 'refused', message, fix: 'Add the repository on GitHub with `git remote add origin URL`.' };
  }
  if (code === NOT_LOGGED_IN || BAD_LOGIN.test(stderr)) {
    return { kind: 'refused', cause: 'login', message, fix: 'Log in with `gh auth login`.' };
  }
  if (/Resource not accessible by/.test(stderr)) {
    const fix =
      'Use `gh auth login` or a classic token: a fine-grained one cannot read the checks of a private repository.';
    return { kind: 'refused', cause: 'login', message, fix };
  }
  if (MISSING.test(stderr)) {
    return { kind: 'refused', cause: 'missing', message, fix: 'Check the name, and that your login may read it.' };
  }
  if (code === -1 || OUTAGE.test(stderr)) return { kind: 'outage', message };
  if (/branch policy|protected branch|rule violations|review is required|status check/i.test(stderr)) {
    return { kind: 'refused', message, fix: "Meet the base branch's rules on GitHub, such as a required approval." };
  }
  return { kind: 'refused', message, fix: 'Put that right on GitHub; `gh auth status` shows the login in use.' };
}
