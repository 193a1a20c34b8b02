import { CANARY_FINALIZER, RELEASE_FINALIZER, STABLE_FINALIZER } from '../../api/batch-release/wire.js';
import { DRAIN_FINALIZER, READINESS_GATE, STOP_FINALIZER } from '../../api/container-recreate/wire.js';
import { replicaSets } from '../../api/core/apps.js';
import { type ApiResource, hasFinalizer, keyOf, type KubeObject } from '../../api/core/meta.js';
import { pods } from '../../api/core/objects.js';
import { FINALIZER as IMAGE_FINALIZER } from '../../api/image-namespace/wire.js';
import { DEFINITION_FINALIZER, opsDefinitions } from '../../api/ops-definition/wire.js';
import { Annotation, OPS_FINALIZER } from '../../api/ops-request/wire.js';
import { POLICY_LABEL } from '../../api/release-policy/wire.js';
import { hasGate, holdingRequests } from '../../domain/container-recreate/readiness-gate.js';
import { owningPolicyOf } from '../../domain/release-policy/lifecycle.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { CLUSTERS, WORKLOADS } from '../references.js';
import { KIND_VIEWS } from '../views/index.js';
import { type CheckResult, failed, ok, some, warning } from './finding.js';
import { checkHold } from './holds.js';

const FINALIZERS = [
  DRAIN_FINALIZER,
  STOP_FINALIZER,
  RELEASE_FINALIZER,
  CANARY_FINALIZER,
  POLICY_LABEL,
  OPS_FINALIZER,
  DEFINITION_FINALIZER,
  IMAGE_FINALIZER,
];

/** Every hold and finalizer that nothing would take off once Sandglass is gone. */
export async function checkStranded(kube: KubeClient): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  const seen = new Set<string>();
  const all = async <T extends KubeObject>(resource: ApiResource<T>): Promise<T[]> =>
    (await ignoring(kube.list(resource), 'ResourceAbsent')) ?? [];
  const report = (
    { kind }: ApiResource,
    { metadata }: KubeObject,
    what: string,
    fix: (reference: string) => string,
  ): void => {
    const reference = `${metadata.namespace ? `-n ${metadata.namespace} ` : ''}${kind.toLowerCase()}/${metadata.name}`;
    // A Cluster may be served in two versions.
    if (!seen.has(metadata.uid + what))
      results.push(failed(`${kind} ${keyOf(metadata)} ${what}`, fix(reference)));
    seen.add(metadata.uid + what);
  };
  const unstick = (reference: string): string => `Let it end, or run: sandglass unstick ${reference}`;

  const holders = new Set<string>();
  for (const resource of WORKLOADS) {
    for (const workload of await all(resource)) {
      results.push(...(await checkHold(kube, resource, workload)));
      const owningPolicy = owningPolicyOf(workload);
      if (owningPolicy !== undefined)
        report(
          resource,
          workload,
          `is under policy ${owningPolicy}`,
          (reference) => `Delete the policy, or run: sandglass unstick ${reference}`,
        );
      const claimant = claimantOf(workload);
      if (!claimant) continue;
      holders.add(claimant.uid);
      report(resource, workload, `is held by release ${claimant.name}`, unstick);
    }
  }
  for (const set of (await all(replicaSets)).filter((each) => hasFinalizer(each, STABLE_FINALIZER)))
    report(
      replicaSets,
      set,
      `has the finalizer ${STABLE_FINALIZER}`,
      (reference) =>
        `It goes with its Deployment's release. If that Deployment is gone: kubectl edit ${reference}`,
    );
  const gated = (await all(pods)).filter(hasGate);
  for (const pod of gated.filter((each) => holdingRequests(each).length > 0))
    report(pods, pod, 'is held unready', unstick);
  for (const resource of CLUSTERS) {
    for (const cluster of await all(resource))
      if (cluster.metadata.annotations?.[Annotation.queue])
        report(resource, cluster, 'has requests in its queue', unstick);
  }
  for (const resource of [...KIND_VIEWS.map(({ kind }) => kind.resource), opsDefinitions]) {
    for (const object of await all(resource)) {
      const finalizer = FINALIZERS.find((each) => hasFinalizer(object, each));
      const fix = (reference: string): string =>
        holders.has(object.metadata.uid)
          ? `Let it end first, since deleting it leaves its workload held. Then: kubectl delete ${reference}`
          : `Hand it to upstream's controller, or while the operator still runs: kubectl delete ${reference}`;
      if (finalizer) report(resource, object, `has the finalizer ${finalizer}`, fix);
    }
  }
  if (gated.length > 0) {
    const message = `${some(gated.map(({ metadata }) => keyOf(metadata)))}: without us or Kruise, a new pod with the gate ${READINESS_GATE} never turns ready`;
    results.push(warning(message, 'Take the gate out of their templates'));
  }
  return results.length > 0 ? results : [ok('nothing would be stranded')];
}
