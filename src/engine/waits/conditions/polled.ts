// What the conditions that a poller serves have in common.
import { LaybyError } from '../../../domain/errors';
import { workflowIdOf } from '../../../domain/records';
import { describeFault } from '../../../domain/remote/fault';
import { type PollResult, type PollSource, pollerId } from '../../../domain/remote/poller';
import type { Reading } from '../../../domain/remote/readings';
import type { ConditionFacts } from '../../../domain/wait/wait';
import type { Condition, ConditionContext, ConditionMatch, ResolveContext } from './condition';

export interface PolledTarget {
  poller: string;
  source: PollSource;
  target: string;
  /** The target as a person would name it. */
  label: string;
  /** Only what was read after this time counts: a push may have come just before the wait. */
  from: number;
}

type PresentReading = Exclude<Reading, { kind: 'missing' }>;

export function polledTarget(
  { engine }: ResolveContext,
  source: PollSource,
  target: string,
  label: string,
): PolledTarget {
  return { poller: pollerId(engine.host, source), source, target, label, from: Date.now() };
}

function pollResultOf({ poller, target, from }: PolledTarget, { engine }: ConditionContext): PollResult | undefined {
  const result = engine.view.get('poller', poller)?.parts[target];
  return result && result.seq > from ? result : undefined;
}

function markers(args: PolledTarget, context: ConditionContext): ConditionFacts | undefined {
  const fault = pollResultOf(args, context)?.stale;
  return fault && { stale: { source: args.label, reason: describeFault(fault) } };
}

/** The condition methods that turn a poller's reading into a match. `facts` are reported even without a match. */
export function polled<Args extends PolledTarget, TargetReading extends PresentReading>(rules: {
  facts(reading: TargetReading): ConditionFacts;
  evaluate(reading: TargetReading, args: Args, context: ConditionContext): Partial<ConditionMatch> | false;
}): Pick<Condition<never, Args>, 'follows' | 'needsEnv' | 'topics' | 'evaluate' | 'pendingFacts' | 'markers'> {
  return {
    needsEnv: true,
    follows: (args) => args,
    topics: ({ poller }) => [workflowIdOf('poller', poller)],
    markers,
    evaluate(args, context) {
      const { reading, stale } = pollResultOf(args, context) ?? {};
      if (!reading || stale) return undefined;
      if (reading.kind === 'missing') throw new LaybyError('not_found', `There is no ${args.label}.`);
      const match = rules.evaluate(reading as TargetReading, args, context);
      return match ? { ...match, facts: { ...rules.facts(reading as TargetReading), ...match.facts } } : undefined;
    },
    pendingFacts(args, context) {
      const reading = pollResultOf(args, context)?.reading;
      return {
        ...(reading && reading.kind !== 'missing' && rules.facts(reading as TargetReading)),
        ...markers(args, context),
      };
    },
  };
}
