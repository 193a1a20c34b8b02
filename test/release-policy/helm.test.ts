import assert from 'node:assert/strict';
import type { KubeObject } from '../../src/api/core/meta.js';
import { HELM_HOOK, HELM_RELEASE } from '../../src/api/release-policy/helm.js';
import type { ReleasePolicy, Status } from '../../src/api/release-policy/wire.js';
import { helmProblem } from '../../src/domain/release-policy/helm.js';

const IN_CHART = { [HELM_RELEASE]: 'shop' };
const HELM_4 = { manager: 'helm', operation: 'Apply' };
const HELM_3 = { manager: 'helm', operation: 'Update' };

const workloadOf = (annotations: object) => ({ metadata: { annotations } }) as KubeObject;
const policyOf = (annotations: object, writer: object) =>
  ({ metadata: { annotations, managedFields: [writer] } }) as ReleasePolicy;

describe('a Helm release under a policy', () => {
  const cases: [what: string, annotations: object, writer: object, Status['heldBy'], cause?: RegExp][] = [
    ['Helm 4 with admission', IN_CHART, HELM_4, 'Admission'],
    ['Helm 4 while it is not known what holds', IN_CHART, HELM_4, undefined],
    ["Flux's Helm", IN_CHART, { ...HELM_4, manager: 'helm-controller' }, 'Admission'],
    ['Helm 4 without admission', IN_CHART, HELM_4, 'Operator', /holdNewTemplates/],
    ['Helm 3', IN_CHART, HELM_3, 'Admission', /Helm 3/],
    ["another's apply", IN_CHART, { ...HELM_4, manager: 'kubectl' }, 'Admission', /Helm 3/],
    ['a policy outside Helm', {}, HELM_4, 'Admission', /not in its chart/],
    ['a policy of another release', { [HELM_RELEASE]: 'other' }, HELM_4, 'Admission', /not in its chart/],
    ['a hook', { [HELM_HOOK]: 'True' }, HELM_3, 'Operator'],
    ['a hook that is denied', { ...IN_CHART, [HELM_HOOK]: 'false' }, HELM_3, 'Admission', /Helm 3/],
  ];
  for (const [what, annotations, writer, heldBy, cause] of cases) {
    it(`${cause ? 'is named' : 'is fine'} for ${what}`, () => {
      const problem = helmProblem(policyOf(annotations, writer), workloadOf(IN_CHART), heldBy);
      assert.match(problem ?? '', cause ? /^Helm release shop / : /^$/);
      if (cause) assert.match(problem ?? '', cause);
    });
  }

  it('is not named for a workload that Helm did not apply', () => {
    assert.equal(helmProblem(policyOf({}, HELM_3), workloadOf({}), 'Operator'), undefined);
  });
});
