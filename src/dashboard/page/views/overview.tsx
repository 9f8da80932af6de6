import type { JSX } from 'preact';
import type { Failure } from '../../../domain/errors';
import type { InboxItem } from '../../../domain/task/task';
import { useQuery } from '../hooks';
import { live } from '../live';
import { AccountBadge, AccountMeter } from '../parts/account-state';
import { ActionCard } from '../parts/action-card';
import { Empty, Heading, Refusal, Section, Since } from '../parts/basics';
import { HostList } from '../parts/hosts';
import { Owner, poolLoad, poolName, Slots } from '../parts/pool-parts';
import { StackTable, useLeases } from '../parts/stacks';
import { inGroup, TaskList } from '../parts/task-list';

const MAX_ACTIONS = 30;
const MAX_HOLDERS = 6;

export const NoTasks = (): JSX.Element => (
  <Empty title="No tasks yet" command={'layby task add "Fix the flaky login test"'}>
    Press <kbd>n</kbd>, or type this in a repository:
  </Empty>
);

function Machine(): JSX.Element {
  const pools = useQuery('lock list', { limit: 1 }, ['pool']).data?.locks ?? [];
  const accounts = useQuery('account list', {}, ['account']).data?.accounts ?? [];
  return (
    <aside>
      <HostList />
      <Section title="Pools">
        <div class="card list">
          {pools.map((pool) => (
            <div key={poolName(pool)} class="gauge">
              <p>
                <a href="#/pools">{poolName(pool)}</a> <span class="muted">{poolLoad(pool)}</span>
              </p>
              <Slots pool={pool} />
              {pool.holders.slice(0, MAX_HOLDERS).map((holder) => (
                <p key={holder.ticket} class="holder">
                  <Owner of={holder} /> <Since time={holder.since} />
                </p>
              ))}
            </div>
          ))}
        </div>
      </Section>
      {accounts.length > 0 && (
        <Section title="Accounts">
          <div class="card list">
            {accounts.map((account) => (
              <div key={account.name} class="gauge">
                <p>
                  <a href="#/accounts">{account.name}</a> <AccountBadge account={account} />
                </p>
                <AccountMeter account={account} />
              </div>
            ))}
          </div>
        </Section>
      )}
    </aside>
  );
}

export function Overview({ inbox, failure }: { inbox?: InboxItem[]; failure?: Failure }): JSX.Element | null {
  const stuck = useLeases()?.filter(({ state }) => state === 'reap_failed') ?? [];
  if (!inbox && !failure) return null;
  const tasks = [...live.tasks.values()];
  const [working, waiting] = [inGroup(tasks, 'working'), inGroup(tasks, 'waiting')];
  const inboxCount = inbox?.length ?? inGroup(tasks, 'human').length;
  const needs = inboxCount + stuck.length;
  const title = ['Nothing needs you', 'One thing needs you'][needs] ?? `${needs} things need you`;
  return (
    <>
      <Heading title={title} lead={`${working.length} working, ${waiting.length} waiting`} />
      <div class="columns">
        <div>
          <Refusal failure={failure} />
          {inbox && inboxCount > 0 && (
            <Section title="Inbox" count={inboxCount}>
              <div class="stack">
                {inbox.slice(0, MAX_ACTIONS).map((item) => (
                  <ActionCard key={`${item.task_id ?? item.request_id} ${item.opened_at}`} item={item} />
                ))}
                {inboxCount > MAX_ACTIONS && <a href="#/tasks">{inboxCount - MAX_ACTIONS} more are under Tasks</a>}
              </div>
            </Section>
          )}
          {stuck.length > 0 && (
            <Section title="Failed teardowns" count={stuck.length}>
              <StackTable leases={stuck} />
            </Section>
          )}
          <TaskList title="Working" tasks={working} first={20} />
          <TaskList title="Waiting" tasks={waiting} first={10} />
          <TaskList title="Finished" tasks={inGroup(tasks, 'done', 'closed')} first={5} />
          {tasks.length === 0 && (
            <Section title="Tasks">
              <NoTasks />
            </Section>
          )}
        </div>
        <Machine />
      </div>
    </>
  );
}
