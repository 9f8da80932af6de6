import { queryRepository, requireFound } from '../github/gh';
import { findRepository } from '../github/repository';
import type { Tracker } from './tracker';

const REFERENCE = /^(?:#?|(https?:\/\/[^/]+\/[\w.-]+\/[\w.-]+)\/issues\/)([1-9]\d{0,8})\/?(?:[#?].*)?$/;

/** It has no `report`: the pull request's description links the issue, and its merge closes it. */
export const githubIssues: Tracker = {
  recognises: (reference) => REFERENCE.test(reference),

  async read(reference, { env, cwd }) {
    const [, address, number] = REFERENCE.exec(reference) ?? [];
    const repository = await findRepository(env, cwd, address);
    type Data = { issue: { title: string; body: string; url: string; closed: boolean } | null };
    const data = await queryRepository<Data>({ repository, env }, 'Issue', {
      fields: 'issue(number: $number) { title body url closed }',
      variables: { number: ['Int!', Number(number)] },
    });
    const { closed, ...issue } = requireFound(data.issue, `issue ${number} in ${repository.owner}/${repository.name}`);
    return { tracker: 'github', key: `#${number}`, ...issue, open: !closed, blockers: [] };
  },
};
