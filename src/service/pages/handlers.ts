import { LaybyError } from '../../domain/errors';
import { workflowIdOf } from '../../domain/records';
import { rememberOperator } from '../../home/dashboard-operator';
import type { pageOperations } from '../../operations/pages';
import type { Context, Handlers } from '../context';

/** The address of a Temporal UI for this home's workflows. It shows payloads still encrypted. */
async function uiServerOf({ daemon }: Context): Promise<string> {
  const address = (await daemon.server?.showUi()) ?? daemon.cluster?.ui;
  if (address) return address;
  throw new LaybyError(
    'invalid',
    "This home uses an external cluster; set `temporal.ui` in config.yaml to the address of that cluster's web UI.",
    { code: 'UI_NOT_CONFIGURED', recovery: 'layby dashboard' },
  );
}

export const pageHandlers: Handlers<typeof pageOperations> = {
  async dashboard({ task, new_token }, { daemon, engine, caller }) {
    const hash = task && `#/tasks/${engine.view.find('task', task).id}`;
    rememberOperator(caller);
    const { serveDashboard } = await daemon.loadSites();
    return (await serveDashboard(daemon, new_token)).links('/', hash);
  },

  async ui({ task, new_token }, context) {
    const { daemon, engine } = context;
    const workflow = task ? `/${encodeURIComponent(workflowIdOf('task', engine.view.find('task', task).id))}` : '';
    const { serveTemporalUi } = await daemon.loadSites();
    const site = await serveTemporalUi(daemon, await uiServerOf(context), new_token);
    return site.links(`/namespaces/${encodeURIComponent(engine.namespace)}/workflows${workflow}`);
  },
};
