import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Annotation } from '../../../src/api/container-recreate/wire.js';
import type { ContainerStatus } from '../../../src/api/core/objects.js';
import { timestamp } from '../../../src/api/core/time.js';
import { changedSnapshot } from '../../../src/domain/container-recreate/snapshot.js';
import { forAll } from '../../support/property.js';
import { admitted, aPod, aRequest, named, running, T0 } from './objects.js';

describe('the snapshot for kruise-daemon', () => {
  const { plan } = admitted(named('side', 'app'));
  const snapshotOf = (containerStatuses: ContainerStatus[], annotations = {}) =>
    changedSnapshot(aRequest({}, { annotations }), plan, aPod({ status: { containerStatuses } }));
  const startedAt = (time: number) => ({ state: { running: { startedAt: timestamp(time) } } });

  it("has Kruise's bytes: compact, in spec order, with only the requested containers", () => {
    assert.equal(
      snapshotOf([running('app', 1), running('side', 2, { ready: false }), running('log', 1)]),
      '[{"name":"side","ready":false,"restartCount":2,"containerID":"containerd://side-2"},' +
        '{"name":"app","ready":true,"restartCount":1,"containerID":"containerd://app-1"}]',
    );
  });

  it('leaves out the old instance, and one that is not running', () => {
    assert.equal(snapshotOf([running('app'), running('side', 1, { state: { waiting: {} } })]), '[]');
  });

  it('lists the old instance if it started in the second of the request, as Kruise does', () => {
    assert.match(snapshotOf([running('app', 0, startedAt(T0))])!, /app-0/);
    assert.equal(snapshotOf([running('app', 0, startedAt(T0 - 1000))]), '[]');
  });

  it("lists a replacement whatever the node's clock says, and is written once", () => {
    forAll(fc.integer({ min: -86_400_000, max: 86_400_000 }), (skew) => {
      const statuses = [running('app', 1, startedAt(T0 + skew))];
      const snapshot = snapshotOf(statuses);
      assert.match(snapshot!, /app-1/);
      assert.equal(snapshotOf(statuses, { [Annotation.snapshot]: snapshot }), undefined);
    });
  });
});
