import { freePort } from '../../../src/system/ports';
import { APPROVE } from '../../support/agents';
import { Fleet } from '../../support/fleet';
import { http, siteAt } from '../../support/web';
import { until } from '../../support/world';

const fleet = new Fleet();
afterAll(() => fleet.close());

test("on an external cluster, `layby ui` asks for the cluster's own UI and then opens its payloads", async () => {
  const port = await freePort();
  const ui = `http://127.0.0.1:${port}`;
  await fleet.start(['--ui-port', String(port)]);
  const host = fleet.host('laptop');
  const refused = await host.run(['ui', '--no-open']);
  expect([refused.code, refused.receipt.error]).toEqual([4, expect.stringContaining('`temporal.ui`')]);

  host.amend({ temporal: { ...fleet.settings(), ui }, profiles: { ok: host.agent('ok', APPROVE) } });
  const id = await host.add('On the cluster');
  await until(async () => (await http(`${ui}/api/v1/cluster-info`)).status === 200);
  const site = siteAt((await host.ok(['ui', '--no-open'])).url);
  const { history } = JSON.parse((await site.signedIn(`/api/v1/namespaces/layby/workflows/task%2F${id}/history`)).text);
  const body = history.events[0].workflowExecutionStartedEventAttributes.input;
  const { payloads } = JSON.parse((await site.signedIn('/api/codec/decode', { body })).text);
  expect(JSON.parse(atob(payloads[0].data)).task.title).toBe('On the cluster');

  const dashboard = siteAt((await host.ok(['dashboard', '--no-open'])).url);
  expect((await dashboard.call('host drain', { name: 'laptop' })).result.host.state).toBe('draining');
});
