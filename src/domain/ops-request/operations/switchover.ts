import { type Pod, pods } from '../../../api/core/objects.js';
import { MINUTE, timestamp } from '../../../api/core/time.js';
import {
  type Component,
  type ComponentDefinition,
  componentDefinitions,
  components,
} from '../../../api/ops-request/kubeblocks.js';
import { type FrozenSpec, Label, type ProgressDetail } from '../../../api/ops-request/wire.js';
import { isPodReady } from '../../core/pod.js';
import type { ObservedState } from '../observed.js';
import { workloadNameOf } from '../pod-rules.js';
import { failed, type Outcome, refused } from '../status.js';
import type { Item } from '../tracking.js';
import { type Call, firstRefusal, namedIn, type Operation, type Tracking, UP } from './operation.js';

type Entry = NonNullable<FrozenSpec['switchover']>[number];

const FIELD = 'spec.switchover';
const TIME_LIMIT_MS = 5 * MINUTE;
/** In an item's message, between how the call went and what it waits for. */
const UNTIL = '. Waiting until ';

/** An item's message once the agent has answered without an error. Until then, the call's outcome is unknown. */
export const ACCEPTED = 'The agent has accepted the switchover';

/** The pods of one switchover. `instance` gives up its role. */
interface Parties {
  component: Component;
  definition: ComponentDefinition;
  members: Pod[];
  instance: Pod;
  candidate?: Pod;
}

/** The database's own script moves the role, when we call the agent beside it. Only the role labels prove that. */
export const switchover: Operation = {
  field: 'switchover',
  startCondition: { type: 'Switchover', reason: 'SwitchoverStarted' },
  lane: 'cluster',
  clusterPhases: UP,
  components: (spec) => namedIn('switchover', spec.switchover),

  check: ({ frozenSpec: { switchover: entries = [] } }) =>
    firstRefusal(FIELD, entries, (entry, path) => {
      if (entry.candidateName === entry.instanceName)
        return refused(`${path}.candidateName is the instance itself`);
      const isRepeated = entries.find((other) => nameOf(other) === nameOf(entry)) !== entry;
      return isRepeated ? refused(`${path}: ${nameOf(entry)} is named twice`) : undefined;
    }),

  checkAtTurn: (observed) =>
    firstRefusal(FIELD, observed.frozenSpec.switchover, async (entry, path) => {
      const call = await callFor(observed, entry, path);
      return 'phase' in call ? call : undefined;
    }),

  write: () => ({}),

  async calls(observed) {
    const due: Call[] = [];
    for (const entry of observed.frozenSpec.switchover ?? []) {
      if (detailOf(observed, entry).status !== 'Pending') continue;
      const call = await callFor(observed, entry, FIELD);
      if (!('phase' in call) && !call.unmet) due.push(call);
    }
    return due;
  },

  async track(observed) {
    const tracking: Required<Pick<Tracking, 'items' | 'warnings'>> = { items: [], warnings: [] };
    for (const entry of observed.frozenSpec.switchover ?? []) {
      const detail = detailOf(observed, entry);
      const { status, message = '', group } = detail;
      const item = { ...itemFor(entry, group), status, message };
      if (status === 'Succeed' || status === 'Failed') {
        tracking.items.push(item);
        continue;
      }
      const { isNoOp, ...judgement } =
        status === 'Pending' ? await beforeCall(observed, entry) : await afterCall(observed, entry, detail);
      const recheckAt =
        (detail.startTime ? Date.parse(detail.startTime) : observed.startedAt) + TIME_LIMIT_MS;
      const isLate =
        judgement.status !== 'Succeed' && judgement.status !== 'Failed' && observed.now >= recheckAt;
      const late = {
        status: 'Failed',
        message: `No role moved within 5 minutes. ${judgement.message}`,
      } as const;
      const { instanceName, candidateName = 'another pod' } = entry;
      const wait = judgement.status === 'Processing' && {
        message: `${judgement.message}${UNTIL}${timestamp(recheckAt)} for role ${group ?? ''} to move from ${instanceName} to ${candidateName}`,
      };
      tracking.items.push({ ...item, ...judgement, ...wait, ...(isLate && late), recheckAt });
      if (isNoOp) tracking.warnings.push({ reason: 'NoRoleMoved', message: judgement.message });
    }
    return tracking;
  },
};

type Judgement = Pick<Item, 'status' | 'message' | 'group'> & { isNoOp?: boolean };

async function beforeCall(observed: ObservedState, entry: Entry): Promise<Judgement> {
  const call = await callFor(observed, entry, FIELD);
  if ('phase' in call) return { status: 'Failed', message: call.condition.message };
  const message = call.unmet
    ? `Waiting for the action's preCondition ${call.unmet}`
    : 'About to call the agent';
  return { status: 'Pending', group: call.item.group, message };
}

async function afterCall(
  observed: ObservedState,
  entry: Entry,
  { group: role, message = '' }: ProgressDetail,
): Promise<Judgement> {
  const { instanceName, candidateName } = entry;
  const component = await componentOf(observed, entry);
  const holders = (await membersOf(observed, component))
    .filter((pod) => roleOf(pod) === role)
    .map(({ metadata }) => metadata.name);
  const roles = (await observed.find(componentDefinitions, component?.spec.compDef ?? ''))?.spec.roles ?? [];
  const top = Math.max(...roles.map(({ updatePriority = 0 }) => updatePriority));
  // A role that we cannot place is held to the stricter rule.
  const isLesser = roles.some(({ name, updatePriority = 0 }) => name === role && updatePriority < top);

  const successor = holders.find((name) => name !== instanceName && name === (candidateName ?? name));
  if (successor && !holders.includes(instanceName)) {
    return {
      status: 'Succeed',
      message: `Role ${role ?? ''} has moved from ${instanceName} to ${successor}`,
    };
  }
  if (isLesser && message.startsWith(ACCEPTED) && (successor ?? !candidateName)) {
    const isNoOp = holders.includes(instanceName);
    const result = isNoOp
      ? `but no role has moved: ${instanceName} is still ${role ?? ''}`
      : `and ${instanceName} has left its role`;
    return { status: 'Succeed', message: `${ACCEPTED}, ${result}`, isNoOp };
  }
  return { status: 'Processing', message: message.split(UNTIL)[0] ?? '' };
}

async function callFor(
  observed: ObservedState,
  entry: Entry,
  path: string,
): Promise<(Call & { unmet?: string }) | Outcome> {
  const parties = await partiesOf(observed, entry, path);
  if ('phase' in parties) return parties;
  const { component, instance, candidate } = parties;
  const agents = agentsOf(parties);
  if (agents.length === 0) return failed(`${path}: the action's targetPodSelector selects no pod`);

  const fqdn = ({ metadata }: Pod): string =>
    `${metadata.name}.${component.metadata.name}-headless.${observed.namespace}.svc.${observed.settings.clusterDomain}`;
  const parameters = {
    KB_SWITCHOVER_ROLE: roleOf(instance),
    KB_SWITCHOVER_CURRENT_NAME: instance.metadata.name,
    KB_SWITCHOVER_CURRENT_FQDN: fqdn(instance),
    KB_SWITCHOVER_CANDIDATE_NAME: candidate?.metadata.name,
    KB_SWITCHOVER_CANDIDATE_FQDN: candidate && fqdn(candidate),
  };
  const requests: Call['requests'] = [];
  for (const { metadata, spec, status } of agents) {
    const agent = spec.containers.find(({ name }) => name === 'kbagent');
    const port = agent?.ports?.find(({ name }) => name === 'http')?.containerPort;
    if (!port || !status?.podIP)
      return failed(
        `${path}: pod ${metadata.name} has no IP, or no kbagent container with a port named http`,
      );
    requests.push({ host: status.podIP, port, body: { action: 'switchover', parameters } });
  }
  return { item: itemFor(entry, roleOf(instance)), requests, unmet: unmetPrecondition(observed, parties) };
}

async function partiesOf(observed: ObservedState, entry: Entry, path: string): Promise<Parties | Outcome> {
  const { instanceName, candidateName, componentObjectName } = entry;
  const component = await componentOf(observed, entry);
  if (componentObjectName && !component) {
    return refused(
      `${path}.componentObjectName: Cluster ${observed.clusterName} has no Component ${componentObjectName}`,
    );
  }
  const members = await membersOf(observed, component);
  const [instance, candidate] = [instanceName, candidateName].map((name) =>
    members.find(({ metadata }) => metadata.name === name),
  );
  if (!component || !instance)
    return failed(`${path}.instanceName: ${nameOf(entry)} has no pod ${instanceName}`);
  if (candidateName && !candidate)
    return failed(`${path}.candidateName: the component has no pod ${candidateName}`);

  const definition = await observed.find(componentDefinitions, component.spec.compDef ?? '');
  if (!definition?.spec.roles?.length || !definition.spec.lifecycleActions?.switchover) {
    return failed(
      `${path}: the ComponentDefinition of ${nameOf(entry)} needs roles and lifecycleActions.switchover`,
    );
  }
  if (!roleOf(instance)) return failed(`${path}.instanceName: pod ${instanceName} has no role to give up`);
  return { component, definition, members, instance, candidate };
}

/** For a sharding, the shard to which the instance's name belongs. */
async function componentOf(
  observed: ObservedState,
  { componentName, componentObjectName, instanceName }: Entry,
): Promise<Component | undefined> {
  const isShard = componentName !== undefined && observed.target(componentName).sharding !== undefined;
  return (await observed.owned(components)).find(({ metadata: { name, labels } }) =>
    isShard
      ? labels?.[Label.sharding] === componentName && instanceName.startsWith(`${name}-`)
      : name === (componentObjectName ?? `${observed.clusterName}-${componentName ?? ''}`),
  );
}

async function membersOf(observed: ObservedState, component: Component | undefined): Promise<Pod[]> {
  return (await observed.owned(pods)).filter(
    (pod) => workloadNameOf(observed, pod) === component?.metadata.name,
  );
}

function agentsOf({ definition, members, instance }: Parties): Pod[] {
  const action = definition.spec.lifecycleActions?.switchover;
  const { targetPodSelector, matchingKey } = (action?.targetPodSelector ? action : action?.exec) ?? {};
  if (targetPodSelector === 'All') return members;
  if (targetPodSelector === 'Role') return members.filter((pod) => roleOf(pod) === matchingKey);
  if (targetPodSelector === 'Any') return [members.find(isPodReady) ?? instance];
  return targetPodSelector ? [] : [instance];
}

function unmetPrecondition(
  { cluster }: ObservedState,
  { definition, component, members }: Parties,
): string | undefined {
  const condition = definition.spec.lifecycleActions?.switchover?.preCondition;
  const holds = new Map([
    ['RuntimeReady', members.every(isPodReady)],
    ['ComponentReady', component.status?.phase === 'Running'],
    ['ClusterReady', cluster.status?.phase === 'Running'],
  ]);
  return holds.get(condition ?? '') === false ? condition : undefined;
}

function nameOf({ componentName, componentObjectName }: Entry): string {
  return componentName ?? componentObjectName ?? '';
}

function itemFor(entry: Entry, role: string | undefined): Item {
  const name = nameOf(entry);
  return { component: name, objectKey: `Switchover/${name}`, group: role, status: 'Pending', message: '' };
}

function detailOf(observed: ObservedState, entry: Entry): ProgressDetail {
  return observed.detail(nameOf(entry), `Switchover/${nameOf(entry)}`) ?? { status: 'Pending' };
}

function roleOf({ metadata }: Pod): string | undefined {
  return metadata.labels?.[Label.role];
}
