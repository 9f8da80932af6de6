import { call } from '../client/call';
import { LaybyError } from '../domain/errors';
import type { Input, Output } from '../operations';
import type { Reply } from './action';
import { renderLanded } from './render/review';
import { next, print } from './terminal';
import { waitFor } from './waiting';

/** Lands tasks, and shows how each has fared, also if some have not landed. */
export async function landTasks(input: Input<'land'> & { timeout?: string }, json?: boolean): Promise<Reply> {
  const fields = await waitFor((options) => call('land', input, options), { timeout: input.timeout }).catch((error) => {
    const outcome = error instanceof LaybyError ? (error.details.fields as Output<'land'> | undefined) : undefined;
    if (outcome?.tasks && !json) print(renderLanded(outcome));
    throw error;
  });
  const isUnderWay = fields.landed.length < fields.tasks.length;
  return { fields, text: () => renderLanded(fields) + (isUnderWay ? `\n${next('layby status --watch')}` : '') };
}
