import assert from 'node:assert/strict';
import type { ObjectMeta } from '../../src/api/core/meta.js';
import type { RequestKind } from '../../src/api/request.js';
import { containerRecreate } from '../../src/domain/container-recreate/lifecycle.js';
import { legacyOpsRequest, opsRequest } from '../../src/domain/ops-request/lifecycle.js';
import { workloadRestart } from '../../src/domain/workload-restart/lifecycle.js';

const ENDED = '2026-01-01T00:00:00Z';
const RESTART = {
  spec: { ttlSecondsAfterFinished: 60 },
  status: { phase: 'Succeeded', completionTime: ENDED },
};
const OPERATION = {
  spec: { ttlSecondsAfterSucceed: 60 },
  status: { phase: 'Succeed', completionTimestamp: ENDED },
};
const KINDS = [
  [containerRecreate, RESTART],
  [workloadRestart, RESTART],
  [opsRequest, OPERATION],
  [legacyOpsRequest, OPERATION],
] as [RequestKind, object][];

const TRACKED = { 'argocd.argoproj.io/tracking-id': 'shop' };
const CASES: [string, Partial<ObjectMeta>, boolean][] = [
  ['made by hand', { managedFields: [{ manager: 'kubectl-create' }] }, true],
  [
    'with the label that KubeBlocks shares with Argo CD',
    { labels: { 'app.kubernetes.io/instance': 'db' } },
    true,
  ],
  ['tracked by Argo CD', { annotations: TRACKED }, false],
  ['applied by Argo CD', { managedFields: [{ manager: 'argocd-controller' }] }, false],
  ['that is a hook of Argo CD', { annotations: { ...TRACKED, 'argocd.argoproj.io/hook': 'PostSync' } }, true],
  ['of a Kustomization', { labels: { 'kustomize.toolkit.fluxcd.io/name': 'shop' } }, false],
  ['of a HelmRelease', { labels: { 'helm.toolkit.fluxcd.io/name': 'shop' } }, false],
  ['of a Helm release', { annotations: { 'meta.helm.sh/release-name': 'shop' } }, false],
  ['that is a hook of Helm', { annotations: { ...TRACKED, 'helm.sh/hook': 'post-upgrade' } }, true],
];

describe('the TTL of a request', () => {
  it('means never if it is negative, in every kind and field', () => {
    const spec = {
      ttlSecondsAfterFinished: -1,
      ttlSecondsAfterSucceed: -1,
      ttlSecondsAfterUnsuccessfulCompletion: -1,
    };
    const failed: [RequestKind, object] = [opsRequest, { status: { ...OPERATION.status, phase: 'Failed' } }];
    for (const [kind, rest] of [...KINDS, failed]) {
      const request = { ...rest, spec, metadata: {} as ObjectMeta };
      assert.deepEqual([kind.hasWork(request), kind.hasTtl?.(request)], [false, false], kind.resource.kind);
    }
  });

  for (const [title, metadata, expires] of CASES) {
    it(`${title} ${expires ? 'runs' : 'is ignored'}, in every kind`, () => {
      assert.deepEqual(
        KINDS.map(([kind, rest]) => kind.hasWork({ ...rest, metadata: metadata as ObjectMeta })),
        KINDS.map(() => expires),
      );
    });
  }
});
