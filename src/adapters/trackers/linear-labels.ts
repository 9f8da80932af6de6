// The Linear issues that have a label, and who applied it.
import type { IssueHistory, LinearClient, Issue as LinearIssue } from '@linear/sdk';
import type { Env } from '../../domain/process';
import { RemoteFault, tryRemote } from '../../domain/remote/fault';
import {
  CLOSED,
  EDITED_SINCE,
  GONE,
  type Label,
  type LabelledReading,
  type LabelVerdict,
  notAWriter,
  UNLABELLED,
} from '../../domain/remote/labels';
import { SETTLED_CATEGORIES } from '../../domain/remote/readings';
import { issueOf } from './linear';
import { fetchAllNodes, withLinear } from './linear-client';

const PAGE_SIZE = 100;

/** The key's workspace. Throws unless that has the label and the team. */
export const requireLinearLabel = (env: Env, { label, team }: Label): Promise<string> =>
  withLinear(env, async (client) => {
    const { urlKey } = await client.organization;
    const missing = (what: string): RemoteFault =>
      new RemoteFault({
        kind: 'refused',
        cause: 'missing',
        message: `Linear's workspace ${urlKey} has no ${what}`,
        fix: 'Check the spelling.',
      });
    const labels = await client.issueLabels({ filter: { name: { eqIgnoreCase: label } }, first: 1 });
    if (labels.nodes.length === 0) throw missing(`label "${label}"`);
    const teams = team && (await client.teams({ filter: { key: { eqIgnoreCase: team } }, first: 1 }));
    if (teams && teams.nodes.length === 0) throw missing(`team ${team}`);
    return urlKey;
  });

export async function listLabelled(
  client: LinearClient,
  { label, team }: Label,
  onRequests: (count: number) => void,
): Promise<LabelledReading> {
  const filter = {
    labels: { some: { name: { eqIgnoreCase: label } } },
    state: { type: { nin: SETTLED_CATEGORIES } },
    ...(team && { team: { key: { eqIgnoreCase: team } } }),
  };
  const nodes = await fetchAllNodes(await client.issues({ filter, first: PAGE_SIZE }));
  onRequests(Math.max(1, Math.ceil(nodes.length / PAGE_SIZE)));
  const issues = nodes
    .toSorted((a, b) => Number(a.createdAt) - Number(b.createdAt))
    .map(({ id, identifier, updatedAt }) => ({ id, key: identifier, updated: updatedAt.toISOString() }));
  return { kind: 'labelled', issues };
}

/** A label that an issue was created with has no entry in its history. */
function labellerOf(issue: LinearIssue, entry: IssueHistory | undefined): LinearIssue['creator'] {
  if (entry) return entry.botActor ? undefined : entry.actor;
  return issue.botActor || issue.externalUserCreatorId ? undefined : issue.creator;
}

async function judge(client: LinearClient, key: string, label: string): Promise<LabelVerdict> {
  // The text is read before its history, so that no edit falls between the two unseen.
  const found = await client.issue(key);
  if (found.trashed) return GONE;
  const issue = await issueOf(found);
  if (!issue.open) return CLOSED;
  const { id } =
    (await fetchAllNodes(await found.labels())).find(({ name }) => name.toLowerCase() === label.toLowerCase()) ?? {};
  if (!id) return UNLABELLED;
  const history = (await fetchAllNodes(await found.history())).toSorted(
    (a, b) => Number(a.createdAt) - Number(b.createdAt),
  );
  const applied = history.findLast(({ addedLabelIds }) => addedLabelIds?.includes(id));
  const user = await labellerOf(found, applied);
  if (!user || user.app) return notAWriter(undefined);
  if (user.guest || !user.active) return notAWriter(user.displayName);

  // Linear folds a later edit into an earlier entry, and keeps no earlier text.
  const labelledAt = (applied ?? found).createdAt;
  const since = history.filter(({ updatedAt }) => updatedAt > labelledAt);
  const renamed = since.find(({ fromTitle }) => fromTitle);
  if (since.some(({ updatedDescription }) => updatedDescription) || (renamed && renamed.createdAt <= labelledAt))
    return EDITED_SINCE;
  return { issue: { ...issue, title: renamed?.fromTitle ?? issue.title } };
}

export async function judgeLabelled(env: Env, key: string, label: string): Promise<LabelVerdict> {
  const result = await tryRemote(() => withLinear(env, (client) => judge(client, key, label)));
  if ('value' in result) return result.value;
  if (result.fault.kind === 'refused' && result.fault.cause === 'missing' && /\bIssue\b/.test(result.fault.message))
    return GONE;
  throw new RemoteFault(result.fault);
}
