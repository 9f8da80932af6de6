import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { clip } from '../../../domain/text';
import { type DiffFile, diffFiles } from '../diff-files';
import { useQuery } from '../hooks';
import { pluralize } from '../words';
import { Command, Empty, Refusal } from './basics';

/** How many lines are shown at first, and added by each "Show more". */
const LINES_PER_PAGE = 1500;
const MAX_LINE_LENGTH = 2000;

/** Characters that reorder or hide text are spelled out, so that the code reads as it will run. */
const visible = (text: string): string =>
  clip(text, MAX_LINE_LENGTH).replace(
    /[\u200b\u202a-\u202e\u2066-\u2069]/g,
    (found) => `‹U+${found.charCodeAt(0).toString(16).toUpperCase()}›`,
  );

const Sums = ({ added, removed }: Pick<DiffFile, 'added' | 'removed'>): JSX.Element => (
  <span class="sums">
    <ins>+{added}</ins> <del>−{removed}</del>
  </span>
);

function File({ file, startsOpen }: { file: DiffFile; startsOpen: boolean }): JSX.Element {
  const [open, setOpen] = useState(startsOpen);
  const [shown, setShown] = useState(LINES_PER_PAGE);
  return (
    <details class="card file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary data-item>
        <code>{visible(file.name)}</code> <Sums {...file} />
      </summary>
      {open &&
        file.lines.slice(0, shown).map(({ kind, text, before, after }, index) => (
          <div key={index} class={`line ${kind}`}>
            <span>{before}</span>
            <span>{after}</span>
            <code>{visible(text)}</code>
          </div>
        ))}
      {open && file.lines.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + LINES_PER_PAGE)}>
          Show more
        </button>
      )}
    </details>
  );
}

export function Diff({ id }: { id: string }): JSX.Element {
  const { data, failure } = useQuery('task diff', { id }, [`task/${id}`]);
  const files = useMemo(() => diffFiles(data?.diff ?? ''), [data?.diff]);
  if (!data) return <Refusal failure={failure} />;
  if (files.length === 0) return <Empty title="No changes yet">The developer's changes will show here.</Empty>;
  const sum = (key: 'added' | 'removed'): number => files.reduce((total, file) => total + file[key], 0);
  let room = LINES_PER_PAGE;
  const fits = ({ lines }: DiffFile): boolean => {
    if (lines.length > room) return false;
    room -= lines.length;
    return true;
  };
  return (
    <div class="stack">
      <p class="muted">
        {pluralize(files.length, 'file')} changed <Sums added={sum('added')} removed={sum('removed')} />
      </p>
      {files.map((file) => (
        <File key={file.name} file={file} startsOpen={fits(file)} />
      ))}
      {data.truncated && (
        <p class="muted">
          This is the first megabyte. For more: <Command text={`layby task diff ${id}`} />
        </p>
      )}
    </div>
  );
}
