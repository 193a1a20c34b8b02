import { canonicalJson } from '../../../api/core/change.js';
import { clusterVersions } from '../../../api/ops-request/legacy/kubeblocks.js';
import { basicsOf, type Operation } from '../operations/operation.js';
import { upgrade as current } from '../operations/upgrade.js';
import { type Scene, targetsOf } from '../scene.js';
import { refused } from '../status.js';
import { rememberPods } from '../tracking.js';
import { ofReplacement } from './tracking.js';

const FIELD = 'spec.upgrade.clusterVersionRef';

export const upgrade: Operation = {
  ...basicsOf(current),
  components: () => [],

  async check(scene) {
    const version = await scene.find(clusterVersions, wanted(scene));
    if (!version) return refused(`${FIELD}: there is no ClusterVersion "${wanted(scene)}"`);
    const { clusterDefinitionRef } = version.spec;
    if (clusterDefinitionRef === scene.cluster.spec.clusterDefinitionRef) return undefined;
    return refused(
      `${FIELD}: ${wanted(scene)} is a version of another ClusterDefinition, ${clusterDefinitionRef}`,
    );
  },

  snapshot: ({ cluster }) => ({ clusterVersionRef: cluster.spec.clusterVersionRef }),
  remember: rememberPods,
  write: (scene) => ({
    changes: scene.editCluster((_, { spec }) => (spec.clusterVersionRef = wanted(scene))),
  }),

  async track(scene) {
    const { clusterVersionRef = '' } = scene.cluster.spec;
    if (clusterVersionRef !== wanted(scene))
      return { verdict: { failure: `Another writer has set clusterVersionRef to "${clusterVersionRef}"` } };
    return ofReplacement(scene, await affected(scene), 'upgraded');
  },
};

function wanted({ orders }: Scene): string {
  return orders.upgrade?.clusterVersionRef ?? '';
}

/** The components that differ between the two versions, or all if none does. */
async function affected(scene: Scene): Promise<string[]> {
  const names = [scene.request.status?.lastConfiguration?.clusterVersionRef ?? '', wanted(scene)];
  const versions = await Promise.all(names.map((name) => scene.find(clusterVersions, name)));
  const all = targetsOf(scene.cluster);
  const differing = all.filter(({ spec }) => {
    const [before, after] = versions.map((version) =>
      canonicalJson(
        version?.spec.componentVersions.find((each) => each.componentDefRef === spec.componentDefRef),
      ),
    );
    return before !== after;
  });
  return (differing.length > 0 ? differing : all).map(({ name }) => name);
}
