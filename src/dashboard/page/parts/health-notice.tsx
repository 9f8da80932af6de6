import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeProblem, describeRestarts, type Health } from '../../../domain/health';

/** Shows layby's current health problems, or else its latest restart until that is dismissed. */
export function HealthNotice({ health: { problems, restarts } }: { health: Health }): JSX.Element | null {
  const [dismissed, dismiss] = useState<string>();
  if (problems.length > 0)
    return (
      <p class="notice" role="alert">
        <strong>layby is unwell:</strong> {problems.map(describeProblem).join('; ')}. For more:{' '}
        <code>layby doctor</code>
      </p>
    );
  const latest = restarts.at(-1)?.at;
  if (!latest || latest === dismissed) return null;
  return (
    <p class="notice" role="status">
      {describeRestarts(restarts)}.{' '}
      <button type="button" onClick={() => dismiss(latest)}>
        Dismiss
      </button>
    </p>
  );
}
