import assert from 'node:assert/strict';
import { Copies } from '../../../src/agent/copies.js';
import type { ContainerRecreateRequest } from '../../../src/api/container-recreate/wire.js';
import { keyOf } from '../../../src/api/core/meta.js';
import type { Pod } from '../../../src/api/core/objects.js';

const metadata = { namespace: 'shop', name: 'web', uid: 'uid', resourceVersion: '1' };
const KEY = keyOf(metadata);
const podAt = (resourceVersion: string) => ({ metadata: { ...metadata, resourceVersion } }) as Pod;
const requestIn = (phase: string) => ({ metadata, status: { phase } }) as ContainerRecreateRequest;

describe("the agent's copies", () => {
  it('keep a change that arrives during a read', async () => {
    const copies = new Copies();
    const reading = copies.readPod(KEY, () => Promise.resolve(podAt('1')));
    copies.notePod(podAt('2'));
    copies.noteRequest(KEY, requestIn('Recreating'));
    assert.deepEqual(await reading, podAt('1'));
    assert.deepEqual(copies.recall(KEY, 'uid')?.pod, podAt('2'));
  });

  it('serve only the request that has its turn', async () => {
    const copies = new Copies();
    await copies.readPod(KEY, () => Promise.resolve(podAt('1')));
    copies.noteRequest(KEY, requestIn('Pending'));
    assert.equal(copies.recall(KEY, 'uid'), undefined);
    copies.noteRequest(KEY, requestIn('Recreating'));
    assert.equal(copies.recall(KEY, 'another'), undefined);
    assert.ok(copies.recall(KEY, 'uid'));
  });

  it('hold nothing of a Pod that is not being served', () => {
    const copies = new Copies();
    copies.notePod(podAt('1'));
    copies.noteRequest(KEY, requestIn('Recreating'));
    assert.equal(copies.recall(KEY, 'uid'), undefined);
  });
});
