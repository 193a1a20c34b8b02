import { withAction } from '../../api/core/audit.js';
import { timestamp } from '../../api/core/time.js';
import type { OpsRequest } from '../../api/ops-request/wire.js';
import { inWords } from '../../domain/ops-request/change.js';
import { dialectOf } from '../../domain/ops-request/dialect.js';
import { clusterNameOf } from '../../domain/ops-request/lifecycle.js';
import { isRolledBack } from '../../domain/ops-request/status.js';
import { undoneBy } from '../../domain/ops-request/summary.js';
import { planUndo, type Undo } from '../../domain/ops-request/undo.js';
import type { Manifest } from '../../kube/client.js';
import { ignoring, retryOnConflict } from '../../kube/errors.js';
import { ExitCode } from '../exit-code.js';
import type { Session } from '../session.js';
import { printData } from '../terminal/data.js';
import { printDryRun, printNote } from '../terminal/text.js';
import type { UndoOptions } from '../views/view.js';
import { mayProceed, showDifferences } from './ops-preview.js';

type Plan = Exclude<Undo, { do: 'refuse' }>;

/** Puts back what a request has changed in its Cluster, and follows that to its end. */
export async function undoOperation(
  request: OpsRequest,
  session: Session,
  options: UndoOptions,
  follow: (request: OpsRequest) => Promise<number>,
): Promise<number> {
  const { output, dryRun, toRevision } = options;
  if (toRevision !== undefined) throw new Error('--to-revision is for a workload, not for a Cluster');
  const name = `ops/${request.metadata.name}`;
  const plan = await planNow(session, request);
  if (dryRun) printDryRun();
  if (plan.do === 'nothing') {
    printNote(`${name} ${plan.why}`);
    if (output) printData(null, output);
    return ExitCode.done;
  }
  const differences = plan.do === 'follow' ? [] : plan.differences;
  showDifferences(`To undo ${name}, on Cluster ${clusterNameOf(request)}:`, differences);
  if (dryRun) {
    if (plan.do === 'create') printData(await manifestOf(session, request, plan), output ?? 'yaml');
    else printNote(`It would ${plan.do} ops/${plan.request.metadata.name}`);
    if (plan.do !== 'create' && output) printData(plan.request, output);
    return ExitCode.done;
  }
  if (!(await mayProceed(differences, options))) return ExitCode.interrupted;

  const undoing = await retryOnConflict(() => carryOut(session, request, plan));
  const code = await follow(undoing);
  if (code !== ExitCode.requestFailed || undoneBy(undoing)) return code;
  // A request that is rolled back ends as `Cancelled`, which is what was asked for.
  const ended = await session.find(dialectOf(request).requests, undoing.metadata.name);
  return ended && isRolledBack(ended) ? ExitCode.done : code;
}

async function planNow(session: Session, request: OpsRequest): Promise<Plan> {
  const { requests, clusters } = dialectOf(request);
  const { name, uid } = request.metadata;
  const all = await session.list(requests);
  const latest = all.find(({ metadata }) => metadata.uid === uid) ?? request;
  const plan = planUndo(latest, await session.find(clusters, clusterNameOf(latest)), all);
  if (plan.do === 'refuse') throw new Error(`cannot undo ops/${name}: ${plan.why}`);
  return plan;
}

/** Resolves to the request that does it. An answer takes time, and what was shown must still be what is done. */
async function carryOut(session: Session, request: OpsRequest, shown: Plan): Promise<OpsRequest> {
  const { requests } = dialectOf(request);
  const plan = await planNow(session, request);
  if (plan.do === 'follow') return plan.request;
  if (plan.do === 'nothing' || wordsOf(plan) !== wordsOf(shown))
    throw new Error('the Cluster has just changed, so nothing was done. Run it again');
  if (plan.do === 'create') {
    const made = await ignoring(
      session.submit(requests, await manifestOf(session, request, plan)),
      'AlreadyExists',
    );
    return made ?? (await session.get([requests], plan.name))[1];
  }
  const { kube, reason } = session;
  const action = { verb: 'undo', by: await session.user(), at: timestamp(kube.now()), reason };
  const metadata = { annotations: withAction(plan.request, action) };
  return kube.patch(requests, plan.request, { metadata, spec: { cancel: true } });
}

function wordsOf(plan: Plan): string {
  return 'differences' in plan ? inWords(plan.differences).join() : '';
}

async function manifestOf(
  session: Session,
  request: OpsRequest,
  { name, spec, annotations }: Extract<Plan, { do: 'create' }>,
): Promise<Manifest<OpsRequest>> {
  const { requests } = dialectOf(request);
  const manifest = await session.manifest(requests, name, { spec }, annotations);
  return { ...manifest, metadata: { ...manifest.metadata, name, generateName: undefined } };
}
