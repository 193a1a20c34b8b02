import { batchReleaseSteps } from '../activities/batch-release/index.js';
import { containerRecreateSteps } from '../activities/container-recreate/index.js';
import { type ActivityDependencies, createActivities } from '../activities/engine/activities.js';
import type { Steps } from '../activities/engine/context.js';
import { imageNamespaceSteps } from '../activities/image-namespace/index.js';
import { metricCheckSteps } from '../activities/metric-check/index.js';
import { opsDefinitionSteps } from '../activities/ops-definition/index.js';
import { legacyOpsRequestSteps, opsRequestSteps } from '../activities/ops-request/index.js';
import { releasePolicySteps } from '../activities/release-policy/index.js';
import { openShiftSteps, staticPodMonitorSteps } from '../activities/static-pods/index.js';
import { workloadRestartSteps } from '../activities/workload-restart/index.js';
import { batchReleaseCrd } from '../api/batch-release/crd.js';
import { containerRecreateCrd } from '../api/container-recreate/crd.js';
import { matchChoice } from '../api/core/annotations.js';
import type { KubeObject } from '../api/core/meta.js';
import type { CrdManifest } from '../api/crd.js';
import { imageNamespaceCrds } from '../api/image-namespace/crd.js';
import { metricCheckCrd } from '../api/metric-check/crd.js';
import { releasePolicyCrd } from '../api/release-policy/crd.js';
import type { Activities } from '../api/request.js';
import { staticPodMonitorCrd } from '../api/static-pods/crd.js';
import { workloadRestartCrd } from '../api/workload-restart/crd.js';
import { CURRENT, LEGACY } from '../domain/ops-request/dialect.js';
import { OPENSHIFT_TARGETS } from '../domain/static-pods/kinds.js';
import { batchReleaseJanitor } from '../janitor/batch-release.js';
import { containerRecreateJanitor } from '../janitor/container-recreate.js';
import type { Janitor } from '../janitor/controller.js';
import { opsRequestJanitor } from '../janitor/ops-request.js';
import { releasePolicyJanitor } from '../janitor/release-policy.js';
import { batchReleaseRoutes } from '../watchers/batch-release.js';
import { containerRecreateRoutes } from '../watchers/container-recreate.js';
import { imageNamespaceRoutes } from '../watchers/image-namespace.js';
import { metricCheckRoutes } from '../watchers/metric-check.js';
import { opsDefinitionRoutes } from '../watchers/ops-definition.js';
import { legacyOpsRequestRoutes, opsRequestRoutes } from '../watchers/ops-request.js';
import { releasePolicyRoutes } from '../watchers/release-policy.js';
import type { Routes } from '../watchers/routes.js';
import { openShiftRoutes, staticPodMonitorRoutes } from '../watchers/static-pods.js';
import { workloadRestartRoutes } from '../watchers/workload-restart.js';

/** The parts of one kind. Its workflow is exported from `workflows/index.ts`, which is bundled apart. */
export interface Kind {
  /** What `--kinds` selects it by. Its variants, and the kinds that only serve it, have the same. */
  name: string;
  routes: Routes;
  createActivities: (dependencies: ActivityDependencies) => Activities;
  janitor?: Janitor;
  /** For clusters that do not have upstream's. */
  crds?: CrdManifest[];
  /** The flag without which it is not served, since upstream's controller must be switched off first. */
  optIn?: string;
  /** The kind of the requests that it makes, which would wait for ever if that were not served. */
  needs?: string;
}

export const KINDS: readonly Kind[] = [
  kind(containerRecreateRoutes, containerRecreateSteps, {
    janitor: containerRecreateJanitor,
    crds: [containerRecreateCrd],
  }),
  kind(workloadRestartRoutes, workloadRestartSteps, {
    crds: [workloadRestartCrd],
    needs: 'ContainerRecreateRequest',
  }),
  kind(batchReleaseRoutes, batchReleaseSteps, { janitor: batchReleaseJanitor, crds: [batchReleaseCrd] }),
  kind(releasePolicyRoutes, releasePolicySteps, {
    janitor: releasePolicyJanitor,
    crds: [releasePolicyCrd],
    needs: 'BatchRelease',
  }),
  kind(metricCheckRoutes, metricCheckSteps, { crds: [metricCheckCrd] }),
  kind(opsRequestRoutes, opsRequestSteps, {
    janitor: opsRequestJanitor(CURRENT),
    optIn: '--kubeblocks current',
  }),
  kind(opsDefinitionRoutes, opsDefinitionSteps, { name: 'OpsRequest', optIn: '--kubeblocks current' }),
  kind(legacyOpsRequestRoutes, legacyOpsRequestSteps, {
    janitor: opsRequestJanitor(LEGACY),
    optIn: '--kubeblocks legacy',
  }),
  kind(staticPodMonitorRoutes, staticPodMonitorSteps, { crds: [staticPodMonitorCrd] }),
  ...OPENSHIFT_TARGETS.map((target) =>
    kind(openShiftRoutes(target), openShiftSteps(target), {
      optIn: `--openshift ${target.kind.resource.kind}`,
    }),
  ),
  kind(imageNamespaceRoutes, imageNamespaceSteps, { crds: imageNamespaceCrds }),
];

/** The kinds with these names, in any letter case. All of them when no names are given. */
export function selectKinds(names: string[] | undefined): readonly Kind[] {
  if (!names) return KINDS;
  const known = [...new Set(KINDS.map(({ name }) => name))];
  const chosen = names.map((typed) => {
    const name = matchChoice(known, typed);
    if (!name)
      throw new Error(`--kinds: unknown kind ${JSON.stringify(typed)}; choose from ${known.join(', ')}`);
    return name;
  });
  return KINDS.filter(({ name }) => chosen.includes(name));
}

/** Those of the selected kinds that may be served, given the opt-in flags that are set. */
export function servedKinds(names: string[] | undefined, optIns: string[]): readonly Kind[] {
  const selected = selectKinds(names);
  const served = selected.filter(({ optIn }) => optIn === undefined || optIns.includes(optIn));
  const refused = names && selected.find((each) => !served.some(({ name }) => name === each.name));
  if (refused) throw new Error(`--kinds: ${refused.name} is served only with ${refused.optIn ?? ''}`);
  const lonely = served.find(
    ({ needs }) => needs !== undefined && !served.some(({ name }) => name === needs),
  );
  if (lonely) throw new Error(`--kinds: ${lonely.name} is served only with ${lonely.needs ?? ''}`);
  return served;
}

function kind<T extends KubeObject>(routes: Routes<T>, steps: Steps<T>, extras: Partial<Kind>): Kind {
  return {
    name: routes.kind.resource.kind,
    routes,
    createActivities: (dependencies) => createActivities(routes.kind, steps, dependencies),
    ...extras,
  };
}
