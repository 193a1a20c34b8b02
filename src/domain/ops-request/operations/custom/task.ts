import type { Change } from '../../../../api/core/change.js';
import {
  type Container,
  type EnvVar,
  type Pod,
  pods,
  serviceAccounts,
} from '../../../../api/core/objects.js';
import type { Action } from '../../../../api/ops-definition/wire.js';
import { type ActionTask, Label } from '../../../../api/ops-request/wire.js';
import { mayRefer } from '../../../../api/settings.js';
import { verbatim } from '../../../core/env.js';
import { createJob } from '../../tasks.js';
import { cut } from '../created.js';
import { type Assignment, Blocker, extractorOf } from './assignment.js';
import { envFor } from './env.js';

// The Job or Pod that runs one action for one target pod.

const UTILITIES = { name: 'ops-utils', mountPath: '/scripts' };
const PATCH_EXTRAS = `#!/bin/sh
exec /scripts/kubectl --namespace "$KB_OPS_NAMESPACE" patch opsrequests.operations.kubeblocks.io "$KB_OPS_NAME" \\
  --subresource status --type merge --patch "{\\"status\\":{\\"extras\\":$1}}"
`;
const INSTALL_UTILITIES =
  'cp "$(command -v kubectl)" /scripts/kubectl && printf %s "$1" > /scripts/patch-extras-status.sh && chmod +x /scripts/*';

export function planTask(
  { observed, target, definition }: Assignment,
  { name: action, workload, exec }: Action,
  { index, retries, targetPodName }: { index: number; retries: number; targetPodName?: string },
): ActionTask {
  const { shortUid, request, frozenSpec, settings } = observed;
  const ops = request.metadata.name;
  const steps = (frozenSpec.custom?.components ?? []).flatMap(({ componentName: component }) =>
    definition.spec.actions.map(({ name }) => ({ component, action: name })),
  );
  const objectKey =
    workload?.type === 'Job'
      ? `Job/${jobStem(`${shortUid}-${cut(ops, 18)}`, { component: target.name, action }, steps)}-${index}`
      : `Pod/${shortUid}-${cut(ops, 30)}-${target.name}-${action}-${index}-${retries}`;
  const isAbroad = !workload && exec && !frozenSpec.custom?.serviceAccountName;
  const namespace = isAbroad ? settings.kubeblocksNamespace : observed.namespace;
  return {
    objectKey,
    namespace,
    status: 'Processing',
    targetPodName,
    retries: retries > 0 ? retries : undefined,
  };
}

interface Step {
  component: string;
  action: string;
}

/** Cutting can give two steps one name. The later is numbered, or it would take the other's Job for its own. */
export function jobStem(prefix: string, own: Step, all: Step[]): string {
  const stemOf = ({ component, action }: Step): string =>
    cut(`${prefix}-${cut(component, 18)}-${action}`, 57);
  const stem = stemOf(own);
  const position = all.findIndex(
    ({ component, action }) => component === own.component && action === own.action,
  );
  return all.map(stemOf).indexOf(stem) < position ? `${cut(stem, 52)}-${position}` : stem;
}

export async function createTask(
  assignment: Assignment,
  action: Action,
  { objectKey, namespace }: ActionTask,
  pod?: Pod,
): Promise<Change> {
  const { observed } = assignment;
  const { workload, exec } = action;
  const env = await envFor(assignment, action, pod);
  const labels = {
    [Label.opsName]: observed.request.metadata.name,
    [Label.actionName]: action.name,
    [Label.managedBy]: 'kubeblocks',
  };
  const ownerReferences = namespace === observed.namespace ? observed.ownerReferences : undefined;
  const metadata = { namespace, name: objectKey.replace(/^.*\//, ''), labels, ownerReferences };

  const spec = workload
    ? await workloadSpec(assignment, action, workload.podSpec, env, pod)
    : execSpec(assignment, exec, namespace, env, pod);
  if (workload?.type === 'Job')
    return createJob(observed.request, metadata, workload.backoffLimit ?? 0, spec);
  const manifest = {
    metadata: { ...metadata, labels: { ...labels, [Label.opsNamespace]: observed.namespace } },
    spec,
  };
  return { do: 'create', resource: pods, manifest };
}

async function workloadSpec(
  assignment: Assignment,
  action: Action,
  given: Pod['spec'],
  env: EnvVar[],
  pod?: Pod,
): Promise<Pod['spec']> {
  const { observed, target, component, info } = assignment;
  const mounts = extractorOf(assignment, action)?.volumeMounts ?? [];
  const borrowed = [...new Set(mounts.map(({ name }) => name))].map((name) => {
    const volume = pod?.spec.volumes?.find((each) => each.name === name);
    if (!volume) throw new Blocker(`pod ${pod?.metadata.name ?? ''} has no volume ${name}`);
    return volume;
  });
  const version = component?.spec.serviceVersion ?? target.spec.serviceVersion ?? '';
  const images = info?.imageMappings?.find(({ serviceVersions }) =>
    serviceVersions.includes(version),
  )?.images;
  const equip = (container: Container): Container => ({
    ...container,
    image: images?.[container.name] ?? container.image,
    // Ours come first, so that the definition's own can refer to them.
    env: [...env, ...(container.env ?? [])],
    volumeMounts: [...(container.volumeMounts ?? []), ...mounts, UTILITIES],
  });
  const installer = {
    name: UTILITIES.name,
    image: observed.settings.kubeblocksToolsImage,
    command: ['sh', '-c', INSTALL_UTILITIES, 'install', PATCH_EXTRAS].map(verbatim),
    volumeMounts: [UTILITIES],
    securityContext: given.containers[0]?.securityContext,
  };
  return {
    restartPolicy: 'Never',
    tolerations: observed.scheduling(target)?.tolerations,
    ...given,
    serviceAccountName: await serviceAccountFor(assignment, given),
    ...(borrowed.length > 0 && { nodeName: pod?.spec.nodeName }),
    initContainers: [installer, ...(given.initContainers ?? []).map(equip)],
    containers: given.containers.map(equip),
    volumes: [...(given.volumes ?? []), ...borrowed, { name: UTILITIES.name, emptyDir: {} }],
  };
}

async function serviceAccountFor(
  { observed, component }: Assignment,
  given: Pod['spec'],
): Promise<string | undefined> {
  const stated = [
    observed.frozenSpec.custom?.serviceAccountName,
    given.serviceAccountName,
    component?.spec.serviceAccountName,
  ].find(Boolean);
  return (
    stated ?? (await observed.find(serviceAccounts, `kb-${component?.spec.compDef ?? ''}`))?.metadata.name
  );
}

function execSpec(
  { observed, target }: Assignment,
  exec: Action['exec'],
  namespace: string,
  env: EnvVar[],
  pod?: Pod,
): Pod['spec'] {
  const { settings, frozenSpec } = observed;
  const { command = [], containerName } = exec ?? {};
  const isAbroad = namespace !== observed.namespace;
  if (!mayRefer(settings, observed.namespace, namespace))
    throw new Blocker(`requests in ${observed.namespace} may not use ${namespace}`);

  // Only what the command mentions: a parameter named KUBECONFIG or HTTPS_PROXY would steer kubectl itself.
  const used = env.filter(({ name }) => command.some((word) => word.includes(`$(${name})`)));
  const reference = used.find(({ valueFrom }) => valueFrom);
  if (isAbroad && reference) {
    throw new Blocker(
      `${reference.name} comes from a Secret or ConfigMap, which a pod in ${namespace} may not be given. Set spec.custom.serviceAccountName`,
    );
  }
  const container = containerName ? containerName : (pod?.spec.containers[0]?.name ?? '');
  const place = [
    `--namespace=${observed.namespace}`,
    `--container=${container}`,
    pod?.metadata.name ?? '',
  ].map(verbatim);
  return {
    restartPolicy: 'Never',
    serviceAccountName: frozenSpec.custom?.serviceAccountName
      ? frozenSpec.custom.serviceAccountName
      : settings.kubeblocksServiceAccount,
    tolerations: isAbroad ? undefined : observed.scheduling(target)?.tolerations,
    containers: [
      {
        name: 'exec',
        image: settings.kubeblocksToolsImage,
        command: ['kubectl'],
        args: ['exec', ...place, '--', ...command],
        env: used,
      },
    ],
  };
}
