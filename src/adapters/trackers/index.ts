import { LaybyError } from '../../domain/errors';
import type { TrackerName } from '../../domain/remote/issue';
import { oneLine } from '../../domain/text';
import { githubIssues } from './github';
import { linear } from './linear';
import type { Tracker } from './tracker';

export const TRACKERS: Record<TrackerName, Tracker> = { github: githubIssues, linear };

export function trackerFor(reference: string): Tracker {
  const tracker = Object.values(TRACKERS).find((each) => each.recognises(reference));
  if (tracker) return tracker;
  const forms = 'give a GitHub number such as 12, a Linear id such as ENG-123, or the address of either';
  throw new LaybyError('invalid', `"${oneLine(reference, 80)}" is not an issue; ${forms}.`);
}
