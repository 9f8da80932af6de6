// A stand-in for Linear on loopback: one team, ENG. It answers the SDK's own documents, by their operation names.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export const LINEAR_KEY = 'lin_api_standInKey0123456789';

const team = { id: 'team-eng' };
const STATES = Object.entries({
  Backlog: 'backlog',
  Todo: 'unstarted',
  'In Progress': 'started',
  'In Review': 'started',
  Done: 'completed',
  Canceled: 'canceled',
}).map(([name, type], position) => ({ id: `state-${position}`, name, type, position, team }));

const LABEL = { id: 'label-1', name: 'Agent' };
const USERS = [
  { id: 'member', displayName: 'member', active: true },
  { id: 'guest', displayName: 'guest', active: true, guest: true },
];

const failure = (type, message, status = 400) => ({ status, body: { errors: [{ message, extensions: { type } }] } });

/** Pages are two long, so that every list needs more than one. */
function page(all, after, size = 2) {
  const end = Number(after ?? 0) + size;
  const pageInfo = { hasNextPage: end < all.length, hasPreviousPage: false, endCursor: String(end) };
  return { nodes: all.slice(end - size, end), pageInfo };
}

export class Linear {
  issues = [];
  requests = [];
  /** May give `{status, headers, body}` to send in place of the answer. */
  fault = (_operation) => undefined;
  #server = createServer((request, response) => void this.#serve(request, response));

  static async start() {
    const linear = new Linear();
    await once(linear.#server.listen(0, '127.0.0.1'), 'listening');
    const address = `http://127.0.0.1:${linear.#server.address().port}/graphql`;
    return Object.assign(linear, { env: { LINEAR_API_KEY: LINEAR_KEY, LINEAR_API_URL: address } });
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  /** `relations` are `[type, issue]` pairs that point at the new issue. */
  openIssue(title, { description = null, state = 'Todo', relations = [] } = {}) {
    const identifier = `ENG-${this.issues.length + 1}`;
    const issue = { id: randomUUID(), identifier, title, description, relations, history: [], changes: [] };
    this.issues.push(issue);
    return this.move(issue, state);
  }

  move(issue, state) {
    issue.history.push(state);
    return Object.assign(issue, { state, updatedAt: new Date().toISOString() });
  }

  /** Applies the one label. Without a user, an integration does. */
  label(issue, actorId?) {
    const actor = actorId ? { actorId, actor: { id: actorId } } : { botActor: { type: 'slack' } };
    return this.#change(issue, { labelled: true }, { addedLabelIds: [LABEL.id], ...actor });
  }

  unlabel(issue) {
    return this.#change(issue, { labelled: false }, { removedLabelIds: [LABEL.id] });
  }

  edit(issue, fields) {
    return this.#change(issue, fields, {
      fromTitle: fields.title && issue.title,
      updatedDescription: 'description' in fields,
    });
  }

  #change(issue, fields, entry) {
    const at = new Date(Date.parse(issue.updatedAt) + 1000).toISOString();
    issue.changes.unshift({ ...entry, createdAt: at, updatedAt: at, issue: { id: issue.id } });
    return Object.assign(issue, fields, { updatedAt: at });
  }

  #node({ id, identifier, title, description, updatedAt, state }) {
    const url = `https://linear.app/acme/issue/${identifier}/${title.toLowerCase().replace(/\W+/g, '-')}`;
    const rest = { team, reactions: [], sharedAccess: { isShared: false, sharedWithUsers: [] } };
    return {
      id,
      identifier,
      title,
      description,
      updatedAt,
      createdAt: new Date(Number(identifier.slice(4))).toISOString(),
      url,
      state: STATES.find(({ name }) => name === state),
      ...rest,
    };
  }

  #answer(operation, { id, after, first, filter, input }) {
    if (operation === 'workflowState') return { workflowState: STATES.find((state) => state.id === id) };
    if (operation === 'workflowStates')
      return { workflowStates: page(filter.team.id.eq === team.id ? STATES : [], after) };
    if (operation === 'organization') return { organization: { urlKey: 'acme', projectStatuses: [] } };
    if (operation === 'user') return { user: USERS.find((user) => user.id === id) };
    if (operation === 'teams')
      return {
        teams: page(
          filter.key.eqIgnoreCase === 'ENG' ? [{ ...team, pinnedResources: [], resourceSections: [] }] : [],
          after,
        ),
      };
    if (operation === 'issueLabels')
      return { issueLabels: page(/^agent$/i.test(filter.name.eqIgnoreCase) ? [LABEL] : [], after) };
    if (operation === 'issues' && filter.labels) {
      const nodes = this.issues.filter((each) => each.labelled).map((each) => this.#node(each));
      return {
        issues: page(nodes.filter(({ state }) => !filter.state.type.nin.includes(state.type)).reverse(), after),
      };
    }
    if (operation === 'issues') {
      const nodes = this.issues.filter((each) => filter.id.in.includes(each.id)).map((each) => this.#node(each));
      return { issues: page(nodes, after, first) };
    }
    const issue = this.issues.find((each) => each.id === id || each.identifier === id);
    if (!issue) return undefined;
    if (operation === 'issue') return { issue: this.#node(issue) };
    if (operation === 'issue_labels') return { issue: { labels: page(issue.labelled ? [LABEL] : [], after) } };
    if (operation === 'issue_history') return { issue: { history: page(issue.changes, after) } };
    if (operation === 'updateIssue') {
      this.move(issue, STATES.find((state) => state.id === input.stateId).name);
      return { issueUpdate: { success: true, lastSyncId: 1, issue: { id } } };
    }
    const relations = issue.relations.map(([type, from]) => ({ type, issue: { id: from.id }, relatedIssue: { id } }));
    return { issue: { inverseRelations: page(relations, after) } };
  }

  #reply(request, operation, variables) {
    if (request.headers.authorization !== LINEAR_KEY) {
      return failure('authentication error', 'Authentication required, not authenticated', 401);
    }
    const fault = this.fault(operation);
    if (fault) return fault;
    const data = this.#answer(operation, variables);
    return data ? { body: { data } } : failure('invalid input', 'Entity not found: Issue', 200);
  }

  async #serve(request, response) {
    const { query, variables } = await json(request);
    const operation = /(?:query|mutation) (\w+)/.exec(query)[1];
    this.requests.push(operation);
    const { status = 200, headers, body } = this.#reply(request, operation, variables);
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  }
}
