import type { Change } from '../../../api/core/change.js';
import type { EnvVar, Pod } from '../../../api/core/objects.js';
import type { ComponentDef, SwitchoverAction } from '../../../api/ops-request/legacy/kubeblocks.js';
import { Annotation } from '../../../api/ops-request/wire.js';
import { plainEnv } from '../../core/env.js';
import type { ObservedState, Target } from '../observed.js';
import { createJob } from '../tasks.js';

export const ANY = '*';
export const JOB_LABELS = { 'kubeblocks.io/switchover-job': 'kb-switchover-job' };
const CREDENTIALS = '$(CONN_CREDENTIAL_SECRET_NAME)';

export interface Parties {
  target: Target;
  definition: ComponentDef;
  action: SwitchoverAction;
  leader: Pod;
  candidate?: Pod;
}

export function switchoverJob(observed: ObservedState, name: string, parties: Parties): Change {
  const { target, definition, action, leader } = parties;
  const { image, command, args } = action.cmdExecutorConfig;
  const scripts = (definition.scriptSpecs ?? [])
    .filter((script) => action.scriptSpecSelectors?.some((selector) => selector.name === script.name))
    .map(({ volumeName }) => volumeName);
  const isScript = (volume: { name: string }): boolean => scripts.includes(volume.name);
  const mounts = leader.spec.containers.flatMap(({ volumeMounts = [] }) => volumeMounts.filter(isScript));
  const volumeMounts = mounts.filter(
    (mount) => mounts.find(({ mountPath }) => mountPath === mount.mountPath) === mount,
  );

  const { namespace, ownerReferences } = observed;
  const labels = { ...observed.labelsOf(target.name), ...JOB_LABELS };
  const annotations = { [Annotation.madeBy]: observed.request.metadata.uid };
  const spec = {
    restartPolicy: 'Never',
    tolerations: observed.cluster.spec.tolerations,
    volumes: leader.spec.volumes?.filter(isScript),
    containers: [
      {
        name: 'kb-switchover-job-container',
        image,
        command,
        args,
        env: envFor(observed, parties),
        volumeMounts,
      },
    ],
  };
  // A switchover is not safe to repeat.
  return createJob(observed.request, { namespace, name, labels, annotations, ownerReferences }, 0, spec);
}

function envFor(
  { clusterName }: ObservedState,
  { target, definition, action, leader, candidate }: Parties,
): EnvVar[] {
  const own = structuredClone(action.cmdExecutorConfig.env ?? []);
  for (const { valueFrom: { secretKeyRef } = {} } of own)
    if (secretKeyRef?.name === CREDENTIALS) secretKeyRef.name = `${clusterName}-conn-credential`;

  const fqdn = ({ metadata }: Pod): string => `${metadata.name}.${clusterName}-${target.name}-headless`;
  const prefix =
    definition.workloadType === 'Replication' ? 'KB_REPLICATION_PRIMARY_POD' : 'KB_CONSENSUS_LEADER_POD';
  return [
    ...own,
    ...plainEnv({
      [`${prefix}_IP`]: leader.status?.podIP,
      [`${prefix}_NAME`]: leader.metadata.name,
      [`${prefix}_FQDN`]: fqdn(leader),
    }),
    ...(leader.spec.containers[0]?.env ?? []),
    ...plainEnv({
      KB_SWITCHOVER_CANDIDATE_NAME: candidate?.metadata.name,
      KB_SWITCHOVER_CANDIDATE_FQDN: candidate && fqdn(candidate),
    }),
  ];
}
