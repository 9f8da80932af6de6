import type { LinearClient, Issue as LinearIssue } from '@linear/sdk';
import type { Env } from '../../domain/process';
import type { Issue, IssueLink } from '../../domain/remote/issue';
import { stateFor, type TeamState } from '../../domain/remote/linear-states';
import { isSettledIssue } from '../../domain/remote/readings';
import { fetchAllNodes, withLinear } from './linear-client';
import type { Tracker } from './tracker';

const REFERENCE = /^(?:https:\/\/linear\.app\/[^/]+\/issue\/)?([a-z\d]{1,10}-[1-9]\d{0,8})(?:[/#?].*)?$/i;

export const linearKeyOf = (reference: string): string | undefined => REFERENCE.exec(reference)?.[1]?.toUpperCase();

// The rest of the address is made from the title, and changes with it.
const linkTo = ({ identifier, url }: LinearIssue): IssueLink => ({
  tracker: 'linear',
  key: identifier,
  url: url.replace(/(\/issue\/[^/]+).*$/, '$1'),
});

const isOpen = async (issue: LinearIssue): Promise<boolean> => !isSettledIssue((await issue.state)?.type ?? '');

async function openBlockers(issue: LinearIssue): Promise<IssueLink[]> {
  const blockers: IssueLink[] = [];
  for (const relation of await fetchAllNodes(await issue.inverseRelations())) {
    const blocker = relation.type === 'blocks' ? await relation.issue : undefined;
    if (blocker && !blocker.trashed && (await isOpen(blocker))) blockers.push(linkTo(blocker));
  }
  return blockers;
}

export async function issueOf(issue: LinearIssue): Promise<Issue> {
  const [open, blockers] = await Promise.all([isOpen(issue), openBlockers(issue)]);
  return { ...linkTo(issue), title: issue.title, body: issue.description ?? '', open, blockers };
}

const teamStates = async (client: LinearClient, { teamId }: LinearIssue): Promise<TeamState[]> =>
  fetchAllNodes(await client.workflowStates({ filter: { team: { id: { eq: teamId } } } }));

/** An issue's address, and the states that it can have. */
export const linearStatesOf = (env: Env, key: string): Promise<{ url: string; states: TeamState[] }> =>
  withLinear(env, async (client) => {
    const issue = await client.issue(key);
    return { url: issue.url, states: await teamStates(client, issue) };
  });

export const linear: Tracker = {
  recognises: (reference) => REFERENCE.test(reference),

  read: (reference, { env }) =>
    withLinear(env, async (client) => issueOf(await client.issue(linearKeyOf(reference) as string))),

  report: ({ key }, progress, env) =>
    withLinear(env, async (client) => {
      const issue = await client.issue(key);
      const states = await teamStates(client, issue);
      const current = states.find(({ id }) => id === issue.stateId);
      const next = current && stateFor(progress, current, states);
      if (next) await client.updateIssue(issue.id, { stateId: next.id });
    }),
};
