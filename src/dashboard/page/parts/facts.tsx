import { type ComponentChildren, Fragment, type JSX } from 'preact';
import type { Task, UsageTotals } from '../../../domain/task/task';
import { live } from '../live';
import { compact, lastPart, pluralize, taskLink } from '../words';
import { Section } from './basics';
import { HistoryButton } from './history-button';

/** Pairs with an empty value are left out. */
const Pairs = ({ pairs }: { pairs: [string, ComponentChildren][] }): JSX.Element => (
  <dl class="card facts">
    {pairs
      .filter(([, value]) => value)
      .map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
  </dl>
);

function usageText({ runs, input_tokens, output_tokens }: UsageTotals): string {
  const tokens = input_tokens + output_tokens > 0 ? `\n${compact(input_tokens)} in, ${compact(output_tokens)} out` : '';
  return runs > 0 ? pluralize(runs, 'run') + tokens : '';
}

export function Facts({ task }: { task: Task }): JSX.Element {
  const { issue, pr, usage, after } = task;
  const code = (text: string | undefined): ComponentChildren => text && <code>{text}</code>;
  const link = (text: string, url: string): ComponentChildren =>
    /^https?:\/\//.test(url) ? (
      <a href={url} target="_blank" rel="noreferrer">
        {text}
      </a>
    ) : (
      text
    );
  const earlier = after.map((id) => (
    <a key={id} href={taskLink(id)}>
      {live.tasks.get(id)?.title ?? id}
    </a>
  ));
  const details: [string, ComponentChildren][] = [
    ['Developer', task.developer],
    ['Reviewer', task.reviewer],
    ['Round', `${task.round} of ${task.max_rounds}`],
    ['Repository', lastPart(task.repo)],
    ['Host', task.host],
    ['Branch', code(task.branch)],
    ['Base', code(task.base)],
    ['Head', code(task.head?.slice(0, 10))],
    ['Issue', issue && link(issue.key, issue.url)],
    ['Pull request', pr && link(`#${pr.number}`, pr.url)],
    ['After', after.length > 0 && earlier],
    ['Worktree', code(task.worktree)],
  ];
  const spent = Object.entries(usage.profiles).map(([name, tally]): [string, string] => [name, usageText(tally)]);
  return (
    <aside>
      <Section title="Details">
        <Pairs pairs={details} />
        <HistoryButton task={task.id}>History in the Temporal UI</HistoryButton>
      </Section>
      {usage.runs > 0 && (
        <Section title="Usage">
          <Pairs pairs={[...spent, ['At API prices', usage.cost_usd > 0 && `$${usage.cost_usd.toFixed(2)}`]]} />
        </Section>
      )}
    </aside>
  );
}
