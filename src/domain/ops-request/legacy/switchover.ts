import { isRecord, parseJson } from '../../../api/core/annotations.js';
import { type Change, edit } from '../../../api/core/change.js';
import { type Job, jobs, type Pod } from '../../../api/core/objects.js';
import { MINUTE, timestamp } from '../../../api/core/time.js';
import {
  clusterVersions,
  type ComponentDef,
  type SwitchoverAction,
} from '../../../api/ops-request/legacy/kubeblocks.js';
import {
  Annotation,
  type Condition,
  type FrozenSpec,
  Label,
  type OpsRequest,
} from '../../../api/ops-request/wire.js';
import { jobOutcome } from '../../core/job.js';
import { clusterNameOf } from '../lifecycle.js';
import type { ObservedState } from '../observed.js';
import { basicsOf, firstRefusal, type Operation, resultOf } from '../operations/operation.js';
import { switchover as current } from '../operations/switchover.js';
import { failed, type Outcome, refused } from '../status.js';
import { stateOfJob } from '../tasks.js';
import type { Item, Judgement } from '../tracking.js';
import { componentDefOf } from './pod-rules.js';
import { ANY, JOB_LABELS, type Parties, switchoverJob } from './switchover-job.js';

type Entry = NonNullable<FrozenSpec['switchover']>[number];

const FIELD = 'spec.switchover';
const TIME_FOR_ROLE_MS = 5 * MINUTE;

/** A Job runs the definition's script. Here `instanceName` is the pod to promote, or `*` for any. */
export const switchover: Operation = {
  ...basicsOf(current),

  checkAtTurn: (observed) =>
    firstRefusal(FIELD, entriesOf(observed), async (entry, path) => {
      const parties = await partiesOf(observed, entry, path);
      if ('phase' in parties) return parties;
      return parties.leader === parties.candidate
        ? refused(`${path}.instanceName: ${entry.instanceName} already leads`)
        : undefined;
    }),

  // Upstream keeps here, and nowhere else, who led before.
  async describeStart(observed) {
    const notes = entriesOf(observed).map(async (entry) => {
      const { componentName = '', instanceName } = entry;
      const OldPrimary = (await leaderOf(observed, entry))?.metadata.name;
      return [
        componentName,
        { componentName, instanceName, OldPrimary, Cluster: observed.clusterName },
      ] as const;
    });
    const message = JSON.stringify(Object.fromEntries(await Promise.all(notes)));
    return { message, observedGeneration: observed.cluster.metadata.generation };
  },

  async write(observed) {
    const changes: Change[] = [];
    for (const entry of entriesOf(observed)) {
      const name = jobName(observed, entry);
      const job = await observed.find(jobs, name);
      if (job && isOwn(observed.request, job)) continue;
      // An earlier request at the same generation of the Cluster has had the same name.
      if (job && !jobOutcome(job)) return { waitingFor: `Job ${name} of an earlier request to end` };
      const parties = await partiesOf(observed, entry, FIELD);
      if ('phase' in parties) return { outcome: failed(parties.condition.message) };
      if (parties.leader === parties.candidate) continue;
      if (job) changes.push({ do: 'delete', resource: jobs, object: job });
      changes.push(switchoverJob(observed, name, parties));
    }
    return { changes };
  },

  async track(observed) {
    const all = await Promise.all(entriesOf(observed).map((entry) => trackEntry(observed, entry)));
    const lastItems = all.flatMap(({ items }) => items.at(-1) ?? []);
    const failures = lastItems.filter(({ status }) => status === 'Failed').map(({ message }) => message);
    const open = lastItems.filter(({ status }) => status === 'Processing');
    const skipped = all.filter(({ isSkipped }) => isSkipped).map(({ items }) => items[0]?.component ?? '');
    return {
      items: all.flatMap(({ items }) => items),
      done: lastItems.length - open.length,
      total: lastItems.length,
      componentStatus: Object.fromEntries(skipped.map((name) => [name, { reason: 'SkipSwitchover' }])),
      result: open.length > 0 ? undefined : resultOf(failures),
    };
  },

  async leftovers(request, reader) {
    if (request.status?.phase !== 'Succeed') return [];
    const labels = { ...JOB_LABELS, [Label.cluster]: clusterNameOf(request) };
    const made = await reader.list(jobs, { namespace: request.metadata.namespace, labels });
    return made
      .filter(({ metadata }) => metadata.annotations?.[Annotation.madeBy] === request.metadata.uid)
      .flatMap((job) => edit(jobs, job, ({ spec }) => (spec.ttlSecondsAfterFinished = 5)));
  },
};

function entriesOf({ frozenSpec }: ObservedState): Entry[] {
  return frozenSpec.switchover ?? [];
}

function startOf({ request }: ObservedState): Condition | undefined {
  return request.status?.conditions?.find(({ type }) => type === current.startCondition.type);
}

function jobName(observed: ObservedState, { componentName = '' }: Entry): string {
  return `kb-switchover-job-${observed.clusterName}-${componentName}-${startOf(observed)?.observedGeneration ?? 0}`;
}

/** Upstream's have only their age to tell by. */
function isOwn({ metadata, status }: OpsRequest, job: Job): boolean {
  const maker = job.metadata.annotations?.[Annotation.madeBy];
  return maker ? maker === metadata.uid : job.metadata.creationTimestamp >= (status?.startTimestamp ?? '');
}

/** `undefined` unless exactly one pod leads. */
async function leaderOf(observed: ObservedState, { componentName = '' }: Entry): Promise<Pod | undefined> {
  const target = observed.target(componentName);
  const definition = await componentDefOf(observed, target);
  const role =
    definition?.workloadType === 'Replication'
      ? 'primary'
      : (definition?.consensusSpec?.leader.name ?? 'leader');
  const leaders = (await observed.pods(target)).filter(
    ({ metadata }) => metadata.labels?.[Label.role] === role,
  );
  return leaders.length === 1 ? leaders[0] : undefined;
}

async function partiesOf(observed: ObservedState, entry: Entry, path: string): Promise<Parties | Outcome> {
  const { componentName = '', instanceName } = entry;
  const target = observed.target(componentName);
  const definition = await componentDefOf(observed, target);
  const way = instanceName === ANY ? 'withoutCandidate' : 'withCandidate';
  const action = definition?.switchoverSpec?.[way];
  if (!action)
    return refused(`${path}: the ClusterDefinition of ${componentName} has no switchoverSpec.${way}`);

  const candidate = (await observed.pods(target)).find(({ metadata }) => metadata.name === instanceName);
  if (instanceName !== ANY && !candidate)
    return refused(`${path}.instanceName: ${componentName} has no pod ${instanceName}`);
  if (candidate && !candidate.metadata.labels?.[Label.role])
    return refused(`${path}.instanceName: pod ${instanceName} has no role`);
  const leader = await leaderOf(observed, entry);
  if (!leader) return refused(`${path}.componentName: ${componentName} does not have exactly one leader`);
  return { target, definition, action: await forVersion(observed, definition, action), leader, candidate };
}

/** A ClusterVersion may give the action its own image and variables. */
async function forVersion(
  observed: ObservedState,
  { name }: ComponentDef,
  action: SwitchoverAction,
): Promise<SwitchoverAction> {
  const version = await observed.find(clusterVersions, observed.cluster.spec.clusterVersionRef ?? '');
  const own = version?.spec.componentVersions.find((each) => each.componentDefRef === name)?.switchoverSpec;
  return { ...action, cmdExecutorConfig: { ...action.cmdExecutorConfig, ...own?.cmdExecutorConfig } };
}

/** The last item stands for the whole component. */
async function trackEntry(
  observed: ObservedState,
  entry: Entry,
): Promise<{ items: Item[]; isSkipped?: boolean }> {
  const { componentName: component = '', instanceName } = entry;
  const item = (objectKey: string, judgement: Judgement): Item => ({ component, objectKey, ...judgement });
  const notes = parseJson(startOf(observed)?.message);
  const note = isRecord(notes) ? notes[component] : undefined;
  const leader = (await leaderOf(observed, entry))?.metadata.name;
  const hasMoved =
    instanceName === ANY
      ? leader !== undefined && isRecord(note) && leader !== note.OldPrimary
      : leader === instanceName;

  const name = jobName(observed, entry);
  const job = await observed.find(jobs, name);
  const reported = observed.detail(component, `CheckJob/${name}`);
  const isOurs = job !== undefined && isOwn(observed.request, job);
  if (!isOurs && !reported && hasMoved)
    return {
      items: [
        item(component, { status: 'Succeed', message: `${leader ?? ''} had become the leader meanwhile` }),
      ],
      isSkipped: true,
    };

  let ran: Judgement = { status: 'Failed', message: `Job/${name} was deleted before its end` };
  if (reported?.status === 'Succeed') ran = { status: 'Succeed', message: reported.message ?? '' };
  else if (isOurs) ran = await stateOfJob(observed.reader, job);
  const checkJob = item(`CheckJob/${name}`, ran);
  if (ran.status !== 'Succeed')
    return { items: [checkJob, item(component, { ...ran, message: `${component}: ${ran.message}` })] };

  const recheckAt = Date.parse(reported?.endTime ?? timestamp(observed.now)) + TIME_FOR_ROLE_MS;
  let moved: Judgement = {
    status: 'Processing',
    message: `The Job has completed. Waiting until ${timestamp(recheckAt)} for ${instanceName === ANY ? 'another pod' : instanceName} to lead ${component}`,
    recheckAt,
  };
  if (hasMoved) moved = { status: 'Succeed', message: `${leader ?? ''} leads ${component}` };
  else if (observed.now >= recheckAt)
    moved = {
      status: 'Failed',
      message: `The Job completed, but the leader of ${component} did not move within 5 minutes`,
    };
  return { items: [checkJob, item(`CheckRoleLabel/${component}`, moved), item(component, moved)] };
}
