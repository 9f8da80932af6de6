import type { JSX } from 'preact';
import { localTime } from '../../../domain/time';
import type { Output } from '../../../operations';
import { call } from '../api';
import { useQuery } from '../hooks';
import { AccountBadge, AccountMeter } from '../parts/account-state';
import { ActionButton, Empty, Heading, Refusal } from '../parts/basics';
import { Usage } from '../parts/usage';
import { pluralize } from '../words';

function AccountCard({ account }: { account: Output<'account list'>['accounts'][number] }): JSX.Element {
  const { name, profiles, state, cap, waiting, usage } = account;
  return (
    <section class="card gauge account" aria-label={name}>
      <p>
        <strong>{name}</strong> <AccountBadge account={account} />
      </p>
      <AccountMeter account={account} />
      {state === 'capped' && cap ? (
        <div>
          Capped until {localTime(cap.until)}: {cap.reason}
        </div>
      ) : (
        usage && (
          <div>
            {Math.round(usage.percent)}% used{usage.until && `, until ${localTime(usage.until)}`}
          </div>
        )
      )}
      <footer>
        <span class="muted">
          {profiles.length > 0 ? `Used by ${profiles.join(', ')}` : 'No profile here uses it'}
          {waiting > 0 && ` · ${pluralize(waiting, 'task')} waiting`}
        </span>
        {state !== 'open' && <ActionButton does={() => call('account clear', { name })}>Try now</ActionButton>}
      </footer>
    </section>
  );
}

export function Accounts(): JSX.Element {
  const { data, failure } = useQuery('account list', {}, ['account']);
  return (
    <>
      <Heading title="Accounts" lead="Profiles on one login share its usage cap." />
      <Refusal failure={failure} />
      <section class="grid">
        {data?.accounts.map((account) => (
          <AccountCard key={account.name} account={account} />
        ))}
      </section>
      {data?.accounts.length === 0 && (
        <Empty title="No agent was found" command="layby dashboard">
          Install claude, codex or cursor-agent, or add a profile to config.yaml. Then type:
        </Empty>
      )}
      <Usage />
    </>
  );
}
