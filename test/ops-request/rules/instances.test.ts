import assert from 'node:assert/strict';
import fc from 'fast-check';
import { compareQuantities, parseQuantity } from '../../../src/api/core/quantity.js';
import { instancesOf, type Shape } from '../../../src/domain/ops-request/instances.js';
import {
  checkScaling,
  scaledShape,
  type Scaling,
} from '../../../src/domain/ops-request/operations/scaling-plan.js';
import { forAll } from '../../support/property.js';

const names = (shape: Shape) => instancesOf('db-main', shape).map(({ name }) => name.replace('db-main-', ''));

function scale(before: Shape, scaling: Omit<Scaling, 'componentName'>, lenient = false) {
  const [entry, workload] = [
    { ...scaling, componentName: 'main' },
    { name: 'db-main', before, lenient },
  ];
  return checkScaling(entry, workload, 'spec')?.condition.message ?? names(scaledShape(entry, workload));
}

describe('the instances of a component', () => {
  it('templates take their replicas out of the total, and offline names are skipped', () => {
    const instances = [
      { name: 'big' },
      { name: 'far', replicas: 2, ordinals: { discrete: [9], ranges: [{ start: 4, end: 5 }] } },
    ];
    const offlineInstances = ['db-main-0', 'db-main-far-5'];
    assert.deepEqual(names({ replicas: 5, instances, offlineInstances }), [
      '1',
      '2',
      'big-0',
      'far-4',
      'far-9',
    ]);
  });

  it('taking any instance offline removes exactly that one, and bringing it online restores it', () => {
    forAll(fc.tuple(fc.integer({ min: 1, max: 8 }), fc.nat(3), fc.nat()), ([plain, templated, pick]) => {
      const before = { replicas: plain + templated, instances: [{ name: 'big', replicas: templated }] };
      const workload = { name: 'db-main', before, lenient: false };
      const chosen = names(before)[pick % before.replicas]!;
      const after = scaledShape(
        { componentName: 'main', scaleIn: { onlineInstancesToOffline: [`db-main-${chosen}`] } },
        workload,
      );
      assert.deepEqual(
        names(after),
        names(before).filter((name) => name !== chosen),
      );
      assert.deepEqual(
        scale(after, { scaleOut: { offlineInstancesToOnline: [`db-main-${chosen}`] } }),
        names(before),
      );
    });
  });

  it('an instance that goes online beyond the last ordinal adds no replica', () => {
    const before = { replicas: 2, offlineInstances: ['db-main-7'] };
    assert.deepEqual(scale(before, { scaleOut: { offlineInstancesToOnline: ['db-main-7'] } }), ['0', '1']);
  });

  it('a total covers its parts, and the rest of it is plain instances', () => {
    const scaleOut = { newInstances: [{ name: 'big', replicas: 2 }] };
    assert.deepEqual(scale({ replicas: 1 }, { scaleOut: { ...scaleOut, replicaChanges: 3 } }), [
      '0',
      '1',
      'big-0',
      'big-1',
    ]);
    assert.match(
      String(scale({ replicas: 1 }, { scaleOut: { ...scaleOut, replicaChanges: 1 } })),
      /scaleOut\.replicaChanges/,
    );
  });

  it('a name that is not online is an error, unless the request asks for leniency', () => {
    const scaleIn = { onlineInstancesToOffline: ['db-main-1', 'db-main-5'] };
    assert.match(String(scale({ replicas: 3 }, { scaleIn })), /db-main-5 is not an online instance/);
    assert.deepEqual(scale({ replicas: 3 }, { scaleIn }, true), ['0', '2']);
  });
});

describe('quantities', () => {
  it('are equal however they are written', () => {
    const pairs = [
      ['0.3', '300m'],
      [1, '1000m'],
      ['1.5Gi', '1536Mi'],
      ['1e3', '1k'],
      ['1E', '1e18'],
      ['.5', '500m'],
    ] as const;
    for (const [a, b] of pairs) assert.equal(compareQuantities(a, b), 0, `${a} and ${b}`);
    assert.equal(compareQuantities('11G', '11Gi'), -1);
    assert.deepEqual(['', 'Gi', '1GB', '1 Gi', undefined].map(parseQuantity), Array(5).fill(undefined));
  });
});
