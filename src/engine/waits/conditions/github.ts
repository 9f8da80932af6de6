import { z } from 'zod';
import { findRepository, guessRepository } from '../../../adapters/github/repository';
import { word } from '../../../config/fields';
import { LaybyError } from '../../../domain/errors';
import { remoteOrError, unlessOutage } from '../../../domain/remote/fault';
import {
  type BranchReading,
  branchTarget,
  type PullRequestReading,
  pullRequestTarget,
  type Repository,
} from '../../../domain/remote/readings';
import { inheritable } from '../../../home/environments';
import { defineCondition, type ResolveContext } from './condition';
import { wholeNumber } from './keys';
import { type PolledTarget, polled, polledTarget } from './polled';

const pr = z.preprocess((value) => (typeof value === 'string' ? value.replace(/^#/, '') : value), wholeNumber);
const repo = z
  .string()
  .regex(/^(https?:\/\/)?([\w.:-]+\/)?[\w.-]+\/[\w.-]+$/, 'write OWNER/NAME or HOST/OWNER/NAME')
  .optional();

const lookUps = new WeakMap<ResolveContext, Map<string | undefined, Promise<Repository>>>();

/** One request for all of a wait's conditions. An outage does not stop the wait from being armed. */
function repositoryFor(context: ResolveContext, named: string | undefined): Promise<Repository> {
  const [env, { cwd }] = [inheritable(context.caller.env), context.caller];
  const lookUp = async (): Promise<Repository> =>
    (await unlessOutage(() => findRepository(env, cwd, named))) ?? guessRepository(env, cwd, named);
  const known = lookUps.get(context) ?? new Map();
  if (!known.has(named)) lookUps.set(context, known.set(named, remoteOrError(lookUp)));
  return known.get(named);
}

async function followOnGitHub(
  given: { pr?: number; branch?: string; repo?: string },
  context: ResolveContext,
): Promise<PolledTarget> {
  const repository = await repositoryFor(context, given.repo);
  const [target, label] = given.pr
    ? [pullRequestTarget(given.pr), `pull request ${given.pr}`]
    : [branchTarget(given.branch as string), `branch ${given.branch}`];
  return polledTarget(
    context,
    { service: 'github', repository },
    target,
    `${label} in ${repository.owner}/${repository.name}`,
  );
}

export const ci = defineCondition({
  usage: 'ci:pr=N or ci:branch=B, [,repo=R]',
  meaning: "the head commit's checks have settled: passed, failed, or none ran",
  keys: z
    .strictObject({ pr: pr.optional(), branch: z.string().max(250).optional(), repo })
    .refine((given) => (given.pr === undefined) !== (given.branch === undefined), 'give either pr or branch'),
  resolve: followOnGitHub,
  ...polled<PolledTarget, PullRequestReading | BranchReading>({
    facts: ({ head, ci: { verdict, failed }, ...rest }) => ({
      conclusion: verdict,
      head,
      failed,
      ...(rest.kind === 'pr' && { url: rest.url, mergeable: rest.mergeable }),
    }),
    evaluate: (reading) => reading.ci.verdict !== 'pending' && {},
  }),
});

export const prReview = defineCondition({
  usage: 'pr-review:pr=N[,repo=R]',
  meaning: 'it has a review; with --since, one after that cursor',
  keys: z.strictObject({ pr, repo }),
  resolve: followOnGitHub,
  hasTimeCursor: true,
  ...polled<PolledTarget, PullRequestReading>({
    facts: ({ url, state, reviews }) => ({ url, state, reviews }),
    evaluate({ state, reviews: all }, { label }, { wait }) {
      const reviews = all.filter(({ at }) => wait.given_cursor === undefined || Date.parse(at) > wait.since.at);
      if (reviews.length > 0) return { facts: { reviews }, time: Math.max(...reviews.map(({ at }) => Date.parse(at))) };
      if (state === 'open') return false;
      throw new LaybyError('not_allowed', `The ${label} is ${state}, with no new review.`, {
        code: 'STATE_UNREACHABLE',
      });
    },
  }),
});

export const prState = defineCondition({
  usage: 'pr-state:pr=N[,state=S][,repo=R]',
  meaning: 'it is open, merged or closed, as asked (default: merged or closed)',
  keys: z.strictObject({ pr, state: word(['open', 'merged', 'closed']).optional(), repo }),
  resolve: async (given, context) => ({ ...(await followOnGitHub(given, context)), state: given.state }),
  ...polled<PolledTarget & { state: string | undefined }, PullRequestReading>({
    facts: ({ url, state, head }) => ({ url, state, head }),
    evaluate({ state }, { state: wanted, label }) {
      if (wanted ? state === wanted : state !== 'open') return {};
      if (state === 'open' || (state === 'closed' && wanted === 'open')) return false;
      throw new LaybyError('not_allowed', `The ${label} is ${state}, not ${wanted}.`, { code: 'STATE_UNREACHABLE' });
    },
  }),
});
