import { z } from 'zod';
import { workflowIdOf } from '../../../domain/records';
import { findAccount } from '../../accounts/accounts';
import { defineCondition } from './condition';
import { anId } from './keys';

export const account = defineCondition({
  usage: 'account:name=A',
  meaning: 'its usage cap has lifted',
  keys: z.strictObject({ name: anId }),
  resolve: ({ name }, context) => ({ name: findAccount(context, name).name }),
  topics: ({ name }) => [workflowIdOf('account', name)],
  evaluate({ name }, { engine }) {
    // `probing` counts: with no task waiting, nothing would ever run to show that the cap is gone.
    const state = engine.view.get('account', name)?.state ?? 'open';
    return state === 'capped' ? undefined : { facts: { name, state } };
  },
  pendingFacts: ({ name }, { engine }) => ({ until: engine.view.get('account', name)?.cap?.until }),
});
