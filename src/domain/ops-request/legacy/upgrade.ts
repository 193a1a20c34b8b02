import { canonicalJson } from '../../../api/core/change.js';
import { clusterVersions } from '../../../api/ops-request/legacy/kubeblocks.js';
import { type ObservedState, targetsOf } from '../observed.js';
import { basicsOf, editing, type Operation } from '../operations/operation.js';
import { upgrade as current } from '../operations/upgrade.js';
import { refused } from '../status.js';
import { rememberPods } from '../tracking.js';
import { ofReplacement } from './tracking.js';

const FIELD = 'spec.upgrade.clusterVersionRef';

export const upgrade: Operation = {
  ...basicsOf(current),
  components: () => [],

  async check(observed) {
    const version = await observed.find(clusterVersions, wanted(observed));
    if (!version) return refused(`${FIELD}: there is no ClusterVersion "${wanted(observed)}"`);
    const { clusterDefinitionRef } = version.spec;
    if (clusterDefinitionRef === observed.cluster.spec.clusterDefinitionRef) return undefined;
    return refused(
      `${FIELD}: ${wanted(observed)} is a version of another ClusterDefinition, ${clusterDefinitionRef}`,
    );
  },

  snapshot: ({ cluster }) => ({ clusterVersionRef: cluster.spec.clusterVersionRef }),
  remember: rememberPods,
  write: editing((observed, _, { spec }) => (spec.clusterVersionRef = wanted(observed))),

  async track(observed) {
    const { clusterVersionRef = '' } = observed.cluster.spec;
    if (clusterVersionRef !== wanted(observed))
      return { result: { failure: `Another writer has set clusterVersionRef to "${clusterVersionRef}"` } };
    return ofReplacement(observed, await affected(observed), 'upgraded');
  },
};

function wanted({ frozenSpec }: ObservedState): string {
  return frozenSpec.upgrade?.clusterVersionRef ?? '';
}

/** The components that differ between the two versions, or all if none does. */
async function affected(observed: ObservedState): Promise<string[]> {
  const names = [observed.request.status?.lastConfiguration?.clusterVersionRef ?? '', wanted(observed)];
  const versions = await Promise.all(names.map((name) => observed.find(clusterVersions, name)));
  const all = targetsOf(observed.cluster);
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
