import assert from 'node:assert/strict';
import { batchReleaseCrd } from '../../../src/api/batch-release/crd.js';
import { type CrdSpec, rulesOf, upstreamCrd } from '../../support/upstream-crd.js';

describe("our BatchRelease CRD, beside upstream's", () => {
  const ours = JSON.parse(JSON.stringify(batchReleaseCrd.spec)) as CrdSpec;
  let theirs: CrdSpec;

  before(function () {
    theirs = upstreamCrd(this, 'rollouts/rollouts.kruise.io_batchreleases.yaml');
  });

  for (const version of ['v1alpha1', 'v1beta1']) {
    it(`${version} has every field of theirs, requires nothing more, and has one default`, () => {
      const rules = ({ versions }: CrdSpec) => rulesOf(versions.find(({ name }) => name === version)?.schema);
      const missing = rules(theirs).filter(
        (rule) => !rules(ours).includes(rule) && !rule.includes(' requires '),
      );
      assert.deepEqual(missing, []);

      const added = rules(ours).filter((rule) => !rules(theirs).includes(rule));
      const otherVersions = /\.spec\.(workloadRef|targetReference)\b|\.status\.message/;
      assert.deepEqual(
        added.filter((rule) => !otherVersions.test(rule)),
        ['.openAPIV3Schema.spec.releasePlan.enableExtraWorkloadForCanary.default = false'],
      );
    });
  }
});
