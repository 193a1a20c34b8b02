import assert from 'node:assert/strict';
import { HOUR, SECOND, timestamp } from '../../src/api/core/time.js';
import { WATCHED } from '../../src/api/installation.js';
import { OUTAGE_MS } from '../../src/api/request.js';
import type { Lease } from '../../src/kube/lease.js';
import { nextWatched, watchingSince } from '../../src/operator/outages.js';

function leaseOf(renewedAt: number, watched?: string): Lease {
  return {
    metadata: { creationTimestamp: timestamp(0), annotations: watched && { [WATCHED]: watched } },
    spec: { renewTime: timestamp(renewedAt) },
  } as unknown as Lease;
}

const renewed = (lease: Lease | undefined, isWatching: boolean, now: number) =>
  leaseOf(now, nextWatched(lease, isWatching, now));

describe('the time since which we have been watching', () => {
  const made = renewed(undefined, false, HOUR);

  it('is none without a Lease, and begins with it', () => {
    assert.equal(watchingSince(undefined, HOUR), undefined);
    assert.equal(watchingSince(made, HOUR + SECOND), HOUR);
  });

  it('outlasts a gap as short as a restart', () => {
    const at = HOUR + OUTAGE_MS - 1;
    assert.equal(watchingSince(made, at), HOUR);
    assert.equal(watchingSince(renewed(made, true, at), at + OUTAGE_MS - 1), HOUR);
  });

  it('is none after a longer gap, even before the leader has said so, and then is its end', () => {
    const at = HOUR + OUTAGE_MS;
    assert.equal(watchingSince(made, at), undefined);
    assert.equal(watchingSince(renewed(made, true, at), at + SECOND), at);
  });

  it('is none while a leader renews the Lease but cannot watch', () => {
    const at = HOUR + OUTAGE_MS;
    assert.equal(watchingSince(renewed(made, false, at - SECOND), at), undefined);
  });

  it('is not moved by an upgrade from the first release, unless that was an outage', () => {
    const old = leaseOf(HOUR);
    const afterUpgradeAt = (at: number) => watchingSince(renewed(renewed(old, false, at), true, at), at);
    assert.equal(watchingSince(old, HOUR + SECOND), 0);
    assert.equal(afterUpgradeAt(HOUR + SECOND), 0);
    assert.equal(afterUpgradeAt(2 * HOUR), 2 * HOUR);
  });

  it('is none if it cannot be read, and begins again at the next renewal', () => {
    const damaged = leaseOf(HOUR, 'always');
    assert.equal(watchingSince(damaged, HOUR), undefined);
    assert.equal(watchingSince(renewed(damaged, true, HOUR), HOUR), HOUR);
  });
});
