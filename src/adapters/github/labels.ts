// The issues that have a label, and who applied it. GraphQL's `issues` has no pull requests, unlike the REST list.
import { RemoteFault } from '../../domain/remote/fault';
import {
  CLOSED,
  EDITED_SINCE,
  GONE,
  type LabelledReading,
  type LabelVerdict,
  notAWriter,
  textAt,
  UNLABELLED,
} from '../../domain/remote/labels';
import { shellQuote } from '../../domain/text';
import { allPages, type GitHubAccess, PAGE_INFO, type Page, queryRepository, type Selection } from './gh';

const WRITERS = ['ADMIN', 'MAINTAIN', 'WRITE'];

/** The label as the repository spells it. */
export async function requireLabel(github: GitHubAccess, name: string): Promise<string> {
  const { label } = await queryRepository<{ label: { name: string } | null }>(github, 'Label', {
    fields: 'label(name: $label) { name }',
    variables: { label: ['String!', name] },
  });
  if (label) return label.name;
  const message = `${github.repository.owner}/${github.repository.name} has no label "${name}"`;
  const fix = `Check the spelling, or run \`gh label create ${shellQuote(name)}\`.`;
  throw new RemoteFault({ kind: 'refused', cause: 'missing', message, fix });
}

export async function listLabelled(
  github: GitHubAccess,
  label: string,
  onRequest: () => void,
): Promise<LabelledReading> {
  type Data = { issues: Page<{ id: string; number: number; updatedAt: string }> };
  const fields = `issues(labels: [$label], states: OPEN, orderBy: { field: CREATED_AT, direction: ASC }, first: 100, after: $after) {
    ${PAGE_INFO} nodes { id number updatedAt } }`;
  const nodes = await allPages(async (after) => {
    onRequest();
    const variables = { label: ['String!', label], after: ['String', after] } satisfies Selection['variables'];
    return (await queryRepository<Data>(github, 'Labelled', { fields, variables })).issues;
  });
  return {
    kind: 'labelled',
    issues: nodes.map(({ id, number, updatedAt }) => ({ id, key: `#${number}`, updated: updatedAt })),
  };
}

interface TimelineEvent {
  __typename: 'LabeledEvent' | 'UnlabeledEvent' | 'RenamedTitleEvent';
  label?: { name: string };
  createdAt: string;
  actor: { __typename: string; login: string } | null;
  previousTitle?: string;
}

const EVENTS = `timelineItems(itemTypes: [LABELED_EVENT, UNLABELED_EVENT, RENAMED_TITLE_EVENT], first: 100, after: $after) {
  ${PAGE_INFO} nodes { __typename
    ... on LabeledEvent { label { name } createdAt actor { __typename login } }
    ... on UnlabeledEvent { label { name } }
    ... on RenamedTitleEvent { previousTitle } } }`;
const REVISIONS = `userContentEdits(first: 100, after: $after) { ${PAGE_INFO} nodes { editedAt deletedAt diff } }`;

function listOfIssue<Node>(github: GitHubAccess, operation: string, number: number, list: string): Promise<Node[]> {
  return allPages(async (after) => {
    const { issue } = await queryRepository<{ issue: { list: Page<Node> | null } | null }>(github, operation, {
      fields: `issue(number: $number) { list: ${list} }`,
      variables: { number: ['Int!', number], after: ['String', after] },
    });
    return issue?.list ?? undefined;
  });
}

/** Triage is enough to apply a label, and an issue form applies one in the name of whoever fills it in. */
async function isWriter(github: GitHubAccess, login: string): Promise<boolean> {
  type Data = { collaborators: { edges: { permission: string; node: { login: string } }[] } | null };
  const { collaborators } = await queryRepository<Data>(github, 'Permission', {
    fields: 'collaborators(login: $login, first: 1) { edges { permission node { login } } }',
    variables: { login: ['String!', login] },
  });
  return (
    collaborators?.edges.some(({ permission, node }) => node.login === login && WRITERS.includes(permission)) ?? false
  );
}

export async function judgeLabelled(github: GitHubAccess, key: string, label: string): Promise<LabelVerdict> {
  const number = Number(key.slice(1));
  type Data = {
    issue: { title: string; body: string; url: string; closed: boolean; lastEditedAt: string | null } | null;
  };
  // The text is read before its history, so that no edit falls between the two unseen.
  const { issue } = await queryRepository<Data>(github, 'LabelledIssue', {
    fields: 'issue(number: $number) { title body url closed lastEditedAt }',
    variables: { number: ['Int!', number] },
  });
  if (!issue) return GONE;
  if (issue.closed) return CLOSED;
  const events = await listOfIssue<TimelineEvent>(github, 'LabelEvents', number, EVENTS);
  const index = events.findLastIndex((event) => event.label?.name.toLowerCase() === label.toLowerCase());
  const applied = events[index];
  if (applied?.__typename !== 'LabeledEvent') return UNLABELLED;
  const person = applied.actor?.__typename === 'User' ? applied.actor.login : undefined;
  if (!person || !(await isWriter(github, person))) return notAWriter(person);

  const labelledAt = Date.parse(applied.createdAt);
  let body: string | undefined = issue.body;
  if (issue.lastEditedAt && Date.parse(issue.lastEditedAt) >= labelledAt) {
    type Edit = { editedAt: string; deletedAt: string | null; diff: string | null };
    const edits = await listOfIssue<Edit>(github, 'Revisions', number, REVISIONS);
    // Despite its name, `diff` is a revision's whole text. `textAt` checks that on the latest one.
    const revisions = edits.map(({ editedAt, deletedAt, diff }) => ({
      at: Date.parse(editedAt),
      text: deletedAt ? null : (diff ?? ''),
    }));
    body = textAt(labelledAt, revisions, issue.body);
  }
  if (body === undefined) return EDITED_SINCE;
  const title = events.slice(index).find(({ previousTitle }) => previousTitle)?.previousTitle ?? issue.title;
  return { issue: { tracker: 'github', key, url: issue.url, title, body, open: true, blockers: [] } };
}
