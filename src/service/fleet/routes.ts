import { isSilent } from '../../engine/fleet/hosts';
import type { OperationName } from '../../operations';
import type { Context } from '../context';

/** The host that has the files and processes which an operation needs. */
type Route = (input: { id: string }, context: Context) => string | undefined;

const taskHost: Route = ({ id }, { engine }) => engine.view.find('task', id).value.host;

/** Forward the call to get the log's tail, but answer without it if that host is silent. */
const unlessSilent = ({ engine }: Context, host: string): string | undefined =>
  isSilent(engine, host) ? undefined : host;

/** Every other operation runs where it is called, on the view and on Temporal alone. */
export const routes: Partial<Record<OperationName, Route>> = {
  'task logs': taskHost,
  'task diff': taskHost,
  'task reopen': taskHost,
  'task drop': taskHost,
  'task show'({ id }, context) {
    const { host, action } = context.engine.view.find('task', id).value;
    return action?.log && unlessSilent(context, host);
  },
  'run show': ({ id }, context) =>
    unlessSilent(context, context.engine.view.find('run', id, 'layby run list').value.host),
};
