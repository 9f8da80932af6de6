// The daemon's two web sites. Nothing here is loaded until one of them is asked for.

import type { Daemon } from '../service/context';
import { inTurn } from '../system/in-turn';
import { dashboardSite } from './routes';
import { Site, type SitePlan } from './site';
import { temporalUiSite } from './temporal-ui';

const sites = new Map<string, Site>();
let uiServer = '';

const serve = (plan: SitePlan, newToken: boolean): Promise<Site> =>
  inTurn(`site ${plan.name}`, async () => {
    if (newToken) {
      await sites.get(plan.name)?.close();
      sites.delete(plan.name);
    }
    const site = sites.get(plan.name) ?? (await Site.open(plan, newToken));
    sites.set(plan.name, site);
    return site;
  });

export const serveDashboard = (daemon: Daemon, newToken = false): Promise<Site> =>
  serve(dashboardSite(daemon), newToken);

/** `upstream` is the address of the unguarded UI. */
export function serveTemporalUi({ engine }: Daemon, upstream: string, newToken: boolean): Promise<Site> {
  uiServer = upstream;
  return serve(
    temporalUiSite(engine, () => uiServer),
    newToken,
  );
}
