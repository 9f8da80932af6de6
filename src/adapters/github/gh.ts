import type { Env } from '../../domain/process';
import { RemoteFault } from '../../domain/remote/fault';
import type { Repository } from '../../domain/remote/readings';
import { MINUTE } from '../../domain/time';
import { type ExecResult, exec } from '../../system/processes/exec';
import { ghFault } from './faults';

/** One repository, reached with one caller's login. */
export interface GitHubAccess {
  repository: Repository;
  env: Env;
}

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

interface Reply<Data> {
  data?: Data;
  errors?: { type?: string; path?: string[] }[];
}

// A user's own settings could colour the JSON, or print requests among the errors.
const NON_INTERACTIVE_ENV = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  GH_FORCE_TTY: '',
  GH_DEBUG: '0',
  CLICOLOR_FORCE: '0',
  NO_COLOR: '1',
};

export const runGh = (env: Env, args: string[], options: { cwd?: string; input?: string } = {}): Promise<ExecResult> =>
  exec('gh', args, { ...options, env: { ...env, ...NON_INTERACTIVE_ENV }, timeoutMs: MINUTE });

/** The output of `gh`, or a `RemoteFault`. */
export async function gh(env: Env, args: string[], cwd?: string): Promise<string> {
  const result = await runGh(env, args, { cwd });
  if (result.code !== 0) throw new RemoteFault(ghFault(result));
  return result.stdout;
}

function parseResponse<Data>(output: string): { headers: Map<string, string>; reply: Reply<Data> } {
  const [head = '', body = ''] = output.split('\r\n\r\n', 2);
  const fields = [...head.matchAll(/^([\w-]+): (.*)$/gm)];
  const headers = new Map(fields.map(([, name = '', value = '']) => [name.toLowerCase(), value]));
  try {
    return { headers, reply: JSON.parse(body) };
  } catch {
    return { headers, reply: {} };
  }
}

/** Sends one GraphQL document. Something that the repository does not have comes back as null. */
export async function graphql<Data>(github: GitHubAccess, query: string, variables: object): Promise<Data> {
  const args = ['api', 'graphql', '--hostname', github.repository.host, '--include', '--input', '-'];
  const result = await runGh(github.env, args, { input: JSON.stringify({ query, variables }) });
  const { headers, reply } = parseResponse<Data>(result.stdout);
  const { data, errors = [] } = reply;
  if (data && errors.every(({ type, path = [] }) => type === 'NOT_FOUND' && path.length > 1)) return data;
  if (result.code !== 0) throw new RemoteFault(ghFault(result, headers));
  throw new RemoteFault({ kind: 'outage', message: `${github.repository.host} did not answer with data` });
}

export interface Selection {
  /** Fields of the repository. */
  fields: string;
  /** Each variable's GraphQL type and value. */
  variables?: Record<string, [type: string, value: unknown]>;
}

export async function queryRepository<Data>(
  github: GitHubAccess,
  operation: string,
  selection: Selection,
): Promise<Data> {
  const { owner, name } = github.repository;
  const variables = Object.entries({ owner: ['String!', owner], name: ['String!', name], ...selection.variables });
  const declared = variables.map(([key, [type]]) => `$${key}: ${type}`).join(', ');
  const query = `query ${operation}(${declared}) { repository(owner: $owner, name: $name) { ${selection.fields} } }`;
  const values = Object.fromEntries(variables.map(([key, [, value]]) => [key, value]));
  return (await graphql<{ repository: Data }>(github, query, values)).repository;
}

export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

export async function allPages<Node>(read: (after: string | null) => Promise<Page<Node> | undefined>): Promise<Node[]> {
  const nodes: Node[] = [];
  for (let page = await read(null); page; page = await read(page.pageInfo.endCursor)) {
    nodes.push(...page.nodes);
    if (!page.pageInfo.hasNextPage) break;
  }
  return nodes;
}

export function requireFound<T>(thing: T | null, what: string): T {
  if (thing !== null) return thing;
  const fix = 'Check the number, and `gh repo set-default` if the checkout has several remotes.';
  throw new RemoteFault({ kind: 'refused', cause: 'missing', message: `GitHub has no ${what}`, fix });
}
