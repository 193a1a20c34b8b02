import assert from 'node:assert/strict';
import { containerRecreateCrd } from '../../../src/api/container-recreate/crd.js';
import { type CrdSpec, rulesOf, upstreamCrd } from '../../support/upstream-crd.js';
import { onTheWire } from './objects.js';

describe("our ContainerRecreateRequest CRD, beside upstream's", () => {
  const ours = onTheWire(containerRecreateCrd.spec) as CrdSpec;
  let theirs: CrdSpec;

  before(function () {
    theirs = upstreamCrd(this, 'kruise/apps.kruise.io_containerrecreaterequests.yaml');
  });

  it('has the same names, versions and subresources', () => {
    const outline = ({ group, scope, names, versions }: CrdSpec) => ({
      group,
      scope,
      names,
      versions: versions.map(({ name, served, storage, subresources }) => ({
        name,
        served,
        storage,
        subresources,
      })),
    });
    assert.deepEqual(outline(ours), outline(theirs));
  });

  it('has the same fields, types, defaults and required fields, and only an outcome of its own', () => {
    const rules = ({ versions }: CrdSpec) => rulesOf(versions[0]?.schema).sort();
    assert.ok(rules(theirs).includes('.openAPIV3Schema.spec requires podName'));
    assert.deepEqual(
      rules(ours).filter((rule) => !rule.includes('.status.outcome')),
      rules(theirs),
    );
  });
});
