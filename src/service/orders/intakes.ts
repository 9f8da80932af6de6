import { inspectCheckout } from '../../adapters/git/checkout';
import { requireLabel } from '../../adapters/github/labels';
import { findRepository } from '../../adapters/github/repository';
import { requireLinearLabel } from '../../adapters/trackers/linear-labels';
import { LaybyError } from '../../domain/errors';
import type { Intake, IntakeReport } from '../../domain/orders/order';
import type { Env } from '../../domain/process';
import { remoteOrError } from '../../domain/remote/fault';
import { type Label, labelTarget } from '../../domain/remote/labels';
import { pollerId } from '../../domain/remote/poller';
import { either, oneLine } from '../../domain/text';
import type { Engine } from '../../engine/engine';
import { latestPoll, openOrders, openTasksOf } from '../../engine/orders/orders';
import { inheritable } from '../../home/environments';
import type { intakeOperations } from '../../operations/orders';
import { shortHash } from '../../system/hash';
import type { Context, Handlers } from '../context';
import { addOrder, inOrdersTurn, removeOrder } from './order';
import { waitingIssues } from './take-issues';

type Found = Pick<Intake, 'source' | 'label' | 'team'>;

async function findOnGitHub(env: Env, cwd: string, label: string): Promise<Found> {
  const repository = await findRepository(env, cwd);
  return { source: { service: 'github', repository }, label: await requireLabel({ repository, env }, label) };
}

const findOnLinear = async (env: Env, wanted: Label): Promise<Found> => ({
  source: { service: 'linear', workspace: await requireLinearLabel(env, wanted) },
  ...wanted,
});

function report(engine: Engine, intake: Intake): IntakeReport {
  const { id, label, team, repo, max_open, problem, created_at, source, ignored } = intake;
  const reading = latestPoll(engine, intake)?.reading;
  return {
    ...{ id, label, team, repo, max_open, problem, created_at, tracker: source.service },
    from: source.service === 'github' ? `${source.repository.owner}/${source.repository.name}` : source.workspace,
    open_tasks: openTasksOf(engine, 'intake', id).map((task) => task.id),
    waiting: reading?.kind === 'labelled' ? waitingIssues(intake, reading.issues).map(({ key }) => key) : [],
    ignored: ignored.map(({ key, reason }) => ({ key, reason })),
  };
}

function findIntake(given: string, { engine, caller }: Context): Intake {
  const wanted = given.toLowerCase();
  const isNamed = ({ id, label }: Intake): boolean => id === wanted || label.toLowerCase() === wanted;
  const found = openOrders(engine, 'intake').filter(isNamed);
  const recovery = 'layby intake list';
  if (found.length > 1)
    throw new LaybyError('invalid', `Several intakes have that label; give ${either(found.map(({ id }) => id))}.`, {
      recovery,
    });
  // A repeated call may itself have removed it.
  const removed =
    caller.outages.length > 0 ? engine.view.list('intake').filter(({ host }) => host === engine.host) : [];
  const intake = found[0] ?? removed.find(isNamed);
  if (intake) return intake;
  throw new LaybyError('not_found', `This host has no intake "${oneLine(given)}".`, { recovery });
}

export const intakeHandlers: Handlers<typeof intakeOperations> = {
  async 'intake add'({ label, team, tracker = team ? 'linear' : 'github', max_open, ...options }, context) {
    const { engine, caller } = context;
    if (team && tracker === 'github') throw new LaybyError('invalid', 'Only Linear has teams; leave the team out.');
    const env = inheritable(caller.env);
    const { root } = await inspectCheckout(caller.cwd, env);
    const found = await remoteOrError(() =>
      tracker === 'github' ? findOnGitHub(env, root, label) : findOnLinear(env, { label, team: team?.toUpperCase() }),
    );
    // Made from what it watches, so that one that is removed and added again follows its earlier tasks.
    const id = shortHash(`${pollerId(engine.host, found.source)} ${labelTarget(found)}`.toLowerCase(), 8);
    const fields = { ...found, max_open, ignored: [], parked: [] };
    const intake = await inOrdersTurn('intake', id, () =>
      addOrder({ kind: 'intake', id, name: id, fields, options }, context),
    );
    return { intake_id: id, intake: report(engine, intake) };
  },

  'intake list': async (_input, { engine }) => ({
    intakes: openOrders(engine, 'intake').map((intake) => report(engine, intake)),
  }),

  async 'intake remove'(input, context) {
    const { id, label } = findIntake(input.id, context);
    await removeOrder('intake', id, context);
    return { intake_id: id, label };
  },
};
