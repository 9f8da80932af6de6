import { LaybyError } from '../../domain/errors';
import type { Host, HostReport, HostRequests } from '../../domain/fleet/host';
import { workflowIdOf } from '../../domain/records';
import { findHost } from '../../engine/fleet/hosts';
import { reconcilePools } from '../../engine/fleet/peers';
import { deleteSchedule } from '../../engine/orders/temporal-schedules';
import type { hostOperations } from '../../operations/hosts';
import type { Context, Handlers } from '../context';
import { reportHost, reportHosts } from './reports';

async function sendHostRequest<Name extends keyof HostRequests>(
  { engine, sender, signal }: Context,
  host: Host,
  name: Name,
  request: HostRequests[Name],
): Promise<{ host: HostReport }> {
  if (!engine.fleet) {
    const message = `${host.name} is the only host; several need \`temporal\` in config.yaml, as docs/fleet.md describes.`;
    throw new LaybyError('not_allowed', message, { code: 'NO_FLEET' });
  }
  await engine.workflows.request('host', host.name, name, { ...request, ...sender }, signal);
  await engine.loader.read(workflowIdOf('host', host.name));
  await reconcilePools(engine);
  return { host: reportHost(engine, engine.view.get('host', host.name) ?? host) };
}

export const hostHandlers: Handlers<typeof hostOperations> = {
  'host list': async (_input, { engine }) => ({ hosts: reportHosts(engine) }),

  'host drain': ({ name, undo }, context) =>
    sendHostRequest(context, findHost(context.engine, name ?? context.engine.host), 'drain', { draining: !undo }),

  async 'host forget'({ name }, context) {
    const { engine, sender } = context;
    const host = findHost(engine, name);
    const work = [
      ...engine.view.entries('task'),
      ...engine.view.entries('lease'),
      ...engine.view.entries('schedule'),
      ...engine.view.entries('intake'),
    ].filter(
      ({ open, value }) => open && (value.host === host.name || ('origin' in value && value.origin === host.name)),
    );
    const forgotten = await sendHostRequest(context, host, 'forget', {});
    // The signals stay pending: if the host ever returns, it ends its agents and tears its stacks down.
    for (const { kind, id } of work) await engine.workflows.signalIfOpen(workflowIdOf(kind, id), 'cancel', sender);
    for (const { value } of work) if ('cron' in value) await deleteSchedule(engine, value);
    return forgotten;
  },
};
