export type TrackerName = 'github' | 'linear';

/** How a task names the issue that it came from. */
export interface IssueLink {
  tracker: TrackerName;
  /** `#12` or `ENG-123`. */
  key: string;
  url: string;
}

export interface Issue extends IssueLink {
  title: string;
  body: string;
  open: boolean;
  /** The unfinished issues that block it. */
  blockers: IssueLink[];
}

/** A task's progress, as reported to the issue tracker. */
export type IssueProgress = 'started' | 'in_review' | 'merged' | 'abandoned';

const COMMENTS_AND_CODE = /<!--(?:(?!<!--)[\s\S])*?-->|^(```|~~~)[\s\S]*?^\1/gm;
const HEADING = /^(?:#{1,6}\s+(.+?)|\*\*(.+?)\*\*:?|([A-Z][\w ]+):)\s*$/;
const CRITERIA = /^(?:acceptance(?: criteria)?|definition of done|done when)\b/i;
const ITEM = /^\s*(?:[-*+]|\d+[.)])\s+(?:\[([ xX])\]\s+)?(\S.*)$/;

/** The list under a heading such as "Acceptance criteria"; without one, the issue's unticked boxes. */
export function acceptanceCriteria(body: string): string[] {
  const prose = body.replace(COMMENTS_AND_CODE, '');
  const listed: string[] = [];
  const unticked: string[] = [];
  let inSection = false;
  for (const line of prose.split('\n').map((text) => text.trimEnd())) {
    const heading = HEADING.exec(line)?.slice(1).find(Boolean);
    if (heading) inSection = CRITERIA.test(heading);
    const [, box, text] = ITEM.exec(line) ?? [];
    if (text && inSection) listed.push(text);
    if (text && box === ' ') unticked.push(text);
  }
  return listed.length > 0 ? listed : unticked;
}
