// Labelled issues, as an intake sees them.
import type { Issue } from './issue';

export interface Label {
  label: string;
  /** The key of a Linear team. */
  team?: string;
}

/** The open issues that have a label, oldest first. An `id` outlasts a renamed repository and a move to another team. */
export interface LabelledReading {
  kind: 'labelled';
  issues: { id: string; key: string; updated: string }[];
}

export const labelTarget = ({ label, team = '' }: Label): string => `label/${team}/${label}`;

export function labelOfTarget(target: string): Label | undefined {
  const [, team, label] = /^label\/([^/]*)\/(.+)$/.exec(target) ?? [];
  return label ? { label, team: team || undefined } : undefined;
}

/** An issue with its text as it was labelled, or why it gets no task. */
export type LabelVerdict = { issue: Issue } | { ignored: string } | { withdrawn: string };

export const CLOSED = { withdrawn: 'was closed' };
export const GONE = { withdrawn: 'was deleted or moved' };
export const UNLABELLED = { withdrawn: 'no longer has the label' };
export const EDITED_SINCE = {
  ignored: 'its text as it was labelled is not known; read it, then remove the label and apply it again',
};

export const notAWriter = (who: string | undefined): LabelVerdict => ({
  ignored: `it was labelled by ${who ? `${who}, who has no write access` : 'a program or an unknown user'}`,
});

export interface Revision {
  at: number;
  /** Null if it was deleted from the history. */
  text: string | null;
}

/**
 * The text at `time`, from all of its revisions, the first included. Undefined if that is in doubt: GitHub's times
 * are whole seconds, so an edit at `time` itself may have come before or after.
 */
export function textAt(time: number, revisions: Revision[], current: string): string | undefined {
  const [first, ...edits] = revisions.toSorted((a, b) => a.at - b.at);
  const same = (text: string | null | undefined): boolean =>
    text?.replaceAll('\r', '').trim() === current.replaceAll('\r', '').trim();
  if (!first || first.at > time || !same(edits.at(-1)?.text) || edits.some(({ at }) => at === time)) return undefined;
  const then = edits.findLast(({ at }) => at < time) ?? first;
  const hasTwin = revisions.some((other) => other !== then && other.at === then.at);
  return hasTwin ? undefined : (then.text ?? undefined);
}
