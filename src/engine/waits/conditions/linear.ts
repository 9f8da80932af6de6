import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { linearKeyOf, linearStatesOf } from '../../../adapters/trackers/linear';
import { LaybyError } from '../../../domain/errors';
import { remoteOrError, unlessOutage } from '../../../domain/remote/fault';
import { linearSourceOf, type PollSource } from '../../../domain/remote/poller';
import type { IssueReading } from '../../../domain/remote/readings';
import { defineCondition } from './condition';
import { type PolledTarget, polled, polledTarget } from './polled';

const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export const linear = defineCondition({
  usage: 'linear:issue=ID[,state=S]',
  meaning: "the issue changes, or has that state: a state's name, or a category such as completed",
  keys: z.strictObject({
    issue: z.string().transform(linearKeyOf).pipe(z.string('write an id such as ENG-123')),
    state: z.string().max(100).optional(),
  }),
  async resolve({ issue, state }, context) {
    const team = await remoteOrError(() => unlessOutage(() => linearStatesOf(context.caller.env, issue)));
    if (state && team && !team.states.some(({ name, type }) => same(name, state) || same(type, state))) {
      const names = team.states.map(({ name }) => name).join(', ');
      throw new LaybyError('invalid', `The team of ${issue} has no state "${state}"; it has ${names}.`);
    }
    // During an outage the workspace is not known, so the wait gets a poller of its own.
    const source: PollSource = team ? linearSourceOf(team.url) : { service: 'linear', workspace: randomUUID() };
    return { ...polledTarget(context, source, issue, `issue ${issue}`), state };
  },
  hasTimeCursor: true,
  ...polled<PolledTarget & { state: string | undefined }, IssueReading>({
    facts: ({ url, state, category, updated }) => ({ url, state, category, updated_at: updated }),
    evaluate({ state, category, updated }, { state: wanted }, { wait }) {
      const time = Date.parse(updated);
      return (wanted ? same(state, wanted) || same(category, wanted) : time > wait.since.at) && { time };
    },
  }),
});
