import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { Change } from '../../../src/api/core/change.js';
import type { ObjectMeta } from '../../../src/api/core/meta.js';
import type { Volume, VolumeClaim } from '../../../src/api/core/storage.js';
import {
  isSwapped,
  nextMove,
  retain,
  type Swap,
} from '../../../src/domain/ops-request/operations/rebuild/volume-swap.js';
import { forAll } from '../../support/property.js';

const namespace = 'shop';

/** The API server's preconditions, the volume controller, and everyone else who wants a claim or a volume. */
class Model {
  readonly claims = new Map<string, VolumeClaim>();
  readonly volumes = new Map<string, Volume>();
  /** Every move that was ever planned. Any may land late, or twice. */
  readonly planned: Change[] = [];
  #serial = 0;

  constructor(policy: string) {
    this.provision(this.claim('data'), 'old', policy);
    this.provision(this.claim('temporary'), 'new', 'Delete');
    this.bind();
  }

  get swap(): Swap {
    const [claim, temporary] = [this.claims.get('data'), this.claims.get('temporary')];
    const oldVolume = this.volumes.get(claim?.spec.volumeName ?? '');
    const names = {
      request: 'r',
      namespace,
      claimName: 'data',
      temporaryName: 'temporary',
      labels: {},
      template: { name: 'data' },
    };
    return structuredClone({ ...names, claim, temporary, oldVolume, newVolume: this.volumes.get('new')! });
  }

  plan(): Change | undefined {
    const [change] = (retain(this.swap) ?? nextMove(this.swap))?.changes ?? [];
    if (change) this.planned.push(change);
    return change;
  }

  apply(change: Change | undefined) {
    if (change?.do === 'create' && !this.claims.has('data'))
      this.claim('data', (change.manifest as VolumeClaim).spec.volumeName);
    if (change?.do === 'delete') {
      const stored = this.claims.get(change.object.metadata.name);
      const guard = change.ifUnchanged ? 'resourceVersion' : 'uid';
      if (stored?.metadata[guard] === change.object.metadata[guard])
        this.#touch(stored).deletionTimestamp = 'now';
    }
    if (change?.do !== 'update') return;
    const store: Map<string, { metadata: ObjectMeta }> = change.resource.namespaced
      ? this.claims
      : this.volumes;
    const { name, resourceVersion } = change.from.metadata;
    if (store.get(name)?.metadata.resourceVersion !== resourceVersion) return;
    store.set(name, structuredClone(change.to));
    const metadata = this.#touch(store.get(name)!);
    if (metadata.deletionTimestamp && !metadata.finalizers) store.delete(name);
  }

  claim(name: string, volumeName?: string): VolumeClaim {
    const claim = this.claims.get(name) ?? {
      metadata: { ...this.#metadata(name), namespace, finalizers: ['in-use'] },
      spec: { volumeName },
    };
    this.claims.set(name, claim);
    return claim;
  }

  provision(claim: VolumeClaim | undefined, name = `spare${this.#serial}`, policy = 'Delete') {
    if (!claim || claim.spec.volumeName) return;
    const claimRef = { namespace, name: claim.metadata.name, uid: claim.metadata.uid };
    this.volumes.set(name, {
      metadata: this.#metadata(name),
      spec: { claimRef, persistentVolumeReclaimPolicy: policy },
    });
    claim.spec.volumeName = name;
    this.#touch(claim);
  }

  bind() {
    for (const [name, volume] of this.volumes) {
      const reference = volume.spec.claimRef;
      const claim = reference ? this.claims.get(reference.name!) : this.claim('thief');
      if (reference?.uid && reference.uid !== claim?.metadata.uid) {
        if (volume.spec.persistentVolumeReclaimPolicy === 'Delete') this.volumes.delete(name);
      } else if (claim && !claim.status && (claim.spec.volumeName ?? name) === name) {
        volume.spec.claimRef = { namespace, name: claim.metadata.name, uid: claim.metadata.uid };
        Object.assign(claim, { spec: { volumeName: name }, status: { phase: 'Bound' } });
        for (const each of [volume, claim]) this.#touch(each);
      }
    }
  }

  #metadata(name: string): ObjectMeta {
    return {
      name,
      uid: `uid${++this.#serial}`,
      resourceVersion: String(this.#serial),
      creationTimestamp: '',
    };
  }

  #touch({ metadata }: { metadata: ObjectMeta }): ObjectMeta {
    metadata.resourceVersion = String(++this.#serial);
    return metadata;
  }
}

const EVENTS = {
  write: (model: Model) => model.apply(model.plan()),
  crashBeforeWrite: (model: Model) => model.plan(),
  lateWrite: (model: Model, pick: number) => model.apply(model.planned[pick % model.planned.length]),
  bind: (model: Model) => model.bind(),
  kubeBlocksMakesTheClaim: (model: Model) => model.claim('data'),
  provisionerServesIt: (model: Model) => model.provision(model.claims.get('data')),
};

describe('the volume swap', () => {
  for (const policy of ['Delete', 'Retain']) {
    it(`a late deletion spares a claim that has since been bound to the new volume (${policy})`, () => {
      const model = new Model(policy);
      while (model.claims.has('data')) EVENTS.write(model);
      EVENTS.kubeBlocksMakesTheClaim(model);
      const deletion = model.plan();
      assert.equal(deletion?.do, 'delete');
      EVENTS.bind(model);
      EVENTS.write(model);
      assert.ok(isSwapped(model.swap));
      model.apply(deletion);
      assert.equal(model.swap.claim?.metadata.deletionTimestamp, undefined);
    });
  }

  it('no order of crashes, late writes and other writers loses the new volume or binds another', () => {
    const names = ['write', 'write', 'write', ...Object.keys(EVENTS)] as (keyof typeof EVENTS)[];
    const story = fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(20)), { maxLength: 60, size: 'max' });
    forAll(fc.tuple(fc.constantFrom('Delete', 'Retain'), story), ([policy, events]) => {
      const model = new Model(policy);
      const calm = Array.from({ length: 30 }, (_, index) => [index % 2 ? 'bind' : 'write', 0] as const);
      for (const [name, pick] of [...events, ...calm]) {
        EVENTS[name](model, pick);
        assert.match(model.volumes.get('new')?.spec.claimRef?.name ?? 'lost', /^(temporary|data)$/);
      }
      const { claim, newVolume, temporary } = model.swap;
      assert.ok(isSwapped(model.swap));
      assert.deepEqual(
        [
          claim?.spec.volumeName,
          claim?.metadata.deletionTimestamp,
          newVolume.spec.claimRef?.uid,
          newVolume.spec.persistentVolumeReclaimPolicy,
          temporary,
        ],
        ['new', undefined, claim?.metadata.uid, policy, undefined],
      );
    });
  });
});
