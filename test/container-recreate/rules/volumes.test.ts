import assert from 'node:assert/strict';
import type { Strategy } from '../../../src/api/container-recreate/wire.js';
import { syncLeadOf } from '../../../src/domain/container-recreate/volumes.js';
import { admitted, aPod } from './objects.js';

describe("the kubelet's sync of a container's volumes", () => {
  const configMap = { configMap: { name: 'settings' } };
  const token = { name: 'kube-api-access-abcde', projected: { sources: [configMap] } };
  const file = { subPath: 'file' };
  const cases: [string, volume: object, mount: object, lead: number | undefined, Strategy?][] = [
    ['a ConfigMap by subPath', configMap, file, 2000],
    ['a Secret by subPathExpr', { secret: {} }, { subPathExpr: '$(FILE)' }, 2000],
    ['a projected volume by subPath', token, file, 2000],
    ['a downward API volume by subPath', { downwardAPI: {} }, file, 2000],
    ['a ConfigMap by subPath, with a short drain', configMap, file, 2000, { unreadyGracePeriodSeconds: 2 }],
    ['a ConfigMap by subPath, with a long drain', configMap, file, 0, { unreadyGracePeriodSeconds: 3 }],
    ['a whole ConfigMap', configMap, {}, 0],
    ['a whole projected Secret', { projected: { sources: [{ secret: {} }] } }, {}, 0],
    ["the service account's volume", token, {}, undefined],
    ['a claim by subPath', { persistentVolumeClaim: { claimName: 'data' } }, file, undefined],
  ];
  for (const [what, source, mount, lead, strategy] of cases) {
    it(`for ${what} ${lead === undefined ? 'is not asked for' : `leads the stop by ${lead} ms`}`, () => {
      const volume = { name: 'volume', ...source };
      const app = { name: 'app', volumeMounts: [{ name: volume.name, mountPath: '/mount', ...mount }] };
      const leadIn = (spec: object) =>
        syncLeadOf(admitted({ strategy }).plan, aPod({ spec: { volumes: [volume], ...spec } }));
      assert.equal(leadIn({ containers: [app] }), lead);
      assert.equal(leadIn({ containers: [], initContainers: [{ ...app, restartPolicy: 'Always' }] }), lead);
      assert.equal(leadIn({ containers: [{ name: 'app' }, { ...app, name: 'side' }] }), undefined);
    });
  }
});
