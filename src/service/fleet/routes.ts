import { isSilent } from '../../engine/fleet/hosts';
import type { OperationName } from '../../operations';
import type { Context } from '../context';

/** The host that has the files and processes which an operation needs. */
type Route = (input: { id: string }, context: Context) => string | undefined;

const ofTask: Route = ({ id }, { engine }) => engine.view.find('task', id).value.host;

/** The end of a log is worth a trip, but no reason to show nothing. */
const ifHeard = ({ engine }: Context, host: string): string | undefined => (isSilent(engine, host) ? undefined : host);

/** Every other operation runs where it is called, on the view and on Temporal alone. */
export const routes: Partial<Record<OperationName, Route>> = {
  'task logs': ofTask,
  'task diff': ofTask,
  'task reopen': ofTask,
  'task show'({ id }, context) {
    const { host, action } = context.engine.view.find('task', id).value;
    return action?.log && ifHeard(context, host);
  },
  'run show': ({ id }, context) => ifHeard(context, context.engine.view.find('run', id, 'layby run list').value.host),
};
