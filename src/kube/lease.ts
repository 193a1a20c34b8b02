import type { V1Lease } from '@kubernetes/client-node';
import type { Logger } from 'pino';
import { namespaced, type ObjectMeta, type ObjectName, type Stored } from '../api/core/meta.js';
import { pause, stopped } from './backoff.js';
import type { KubeClient } from './client.js';
import { classify, ignoring, messageOf, retryOnConflict } from './errors.js';

/** How long a Lease that was freed can go unnoticed. */
const STANDBY_READ_EVERY_MS = 1000;
/** However long the Lease lasts, what the leader puts on it stays fresh. */
const RENEW_AT_LEAST_EVERY_MS = 5000;
const RELEASE_WITHIN_MS = 5000;

export type Lease = Stored<V1Lease>;

export const leases = namespaced<Lease>('coordination.k8s.io/v1', 'Lease');

export interface ElectionOptions {
  kube: KubeClient;
  lease: ObjectName;
  /** No two running replicas may share one. A replica that restarts under the same one leads again at once. */
  identity: string;
  /** What the leader puts on the Lease at each renewal, given the Lease as it is. */
  marks?: (lease: Lease | undefined) => Pick<ObjectMeta, 'labels' | 'annotations'>;
  /** How long the others wait for a leader that has gone silent. */
  durationSeconds: number;
  log: Logger;
  /** Runs while we lead, and must resolve soon after its signal aborts. */
  lead: (signal: AbortSignal) => Promise<void>;
}

/** Leader election on a Lease. Expiry is measured on our own clock, so skew between replicas is harmless. */
export class Election {
  /** Why we can neither lead nor stand by, if so. */
  problem: string | undefined = 'the Lease has not been read yet';
  /** As last read or written. */
  lease?: Lease;
  readonly #options: ElectionOptions;
  #term?: { end: AbortController; expiry?: NodeJS.Timeout; done: Promise<void> };
  #observed = { version: '', at: 0 };

  constructor(options: ElectionOptions) {
    this.#options = options;
  }

  get isLeader(): boolean {
    return this.#term?.end.signal.aborted === false;
  }

  /** Whether another replica leads, and has missed no renewal. */
  get isStandingBy(): boolean {
    const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = this.lease?.spec ?? {};
    const { identity, kube } = this.#options;
    const isFresh = kube.now() - Date.parse(renewTime) < (leaseDurationSeconds * 1000) / 3;
    return Boolean(holderIdentity) && holderIdentity !== identity && isFresh && !this.isLeader;
  }

  /** After `signal` aborts, it ends the term and frees the Lease, so that the next leader need not wait. */
  async run(signal: AbortSignal): Promise<void> {
    const { durationSeconds, log } = this.#options;
    while (!signal.aborted) {
      try {
        const askedAt = performance.now();
        const holding = await this.#acquireOrRenew(this.#options.kube.withSignal(signal));
        this.problem = undefined;
        await (holding ? this.#extendTerm(askedAt) : this.#endTerm());
      } catch (error) {
        if (!stopped(signal) && classify(error) !== 'conflict') {
          const problem = `cannot use the Lease: ${messageOf(error)}`;
          if (problem !== this.problem) log.warn(problem);
          this.problem = problem;
        }
      }
      const longestMs = this.isLeader ? RENEW_AT_LEAST_EVERY_MS : STANDBY_READ_EVERY_MS;
      await pause(Math.min((durationSeconds * 1000) / 5, longestMs), signal);
    }
    if (!this.#term) return;
    await this.#endTerm();
    await this.#release().catch((error: unknown) => log.warn(`cannot free the Lease: ${messageOf(error)}`));
  }

  async #acquireOrRenew(kube: KubeClient): Promise<boolean> {
    // The write is guarded, so a leader need not read first.
    const renewing = this.isLeader && this.lease ? this.#claim(kube, this.lease) : undefined;
    if (renewing && (await ignoring(renewing, 'Conflict', 'NotFound'))) return true;
    this.lease = await kube.find(leases, this.#options.lease);
    return this.#claim(kube, this.lease);
  }

  async #claim(kube: KubeClient, lease: Lease | undefined): Promise<boolean> {
    const { lease: name, identity, durationSeconds, marks } = this.#options;
    const now = microTime(kube.now());
    const claim = { holderIdentity: identity, leaseDurationSeconds: durationSeconds, renewTime: now };
    if (!lease) {
      await kube.create(leases, {
        metadata: { ...name, ...marks?.(lease) },
        spec: { ...claim, acquireTime: now, leaseTransitions: 0 },
      });
      return true;
    }
    const isOurs = lease.spec?.holderIdentity === identity;
    if (!isOurs && !this.#isFree(lease)) return false;
    const takeover = { acquireTime: now, leaseTransitions: (lease.spec?.leaseTransitions ?? 0) + 1 };
    this.lease = await kube.patch(leases, lease, {
      metadata: marks?.(lease),
      spec: { ...claim, ...(!isOurs && takeover) },
    });
    return true;
  }

  #isFree({ metadata, spec }: Lease): boolean {
    if (metadata.resourceVersion !== this.#observed.version) {
      this.#observed = { version: metadata.resourceVersion, at: performance.now() };
    }
    const silentMs = performance.now() - this.#observed.at;
    return !spec?.holderIdentity || silentMs >= (spec.leaseDurationSeconds ?? 0) * 1000;
  }

  async #extendTerm(askedAt: number): Promise<void> {
    const { durationSeconds, identity, lead, log } = this.#options;
    if (!this.isLeader) await this.#endTerm();
    // We stop short of the time when another replica may start. That counts from our write, not its answer.
    const remainingMs = askedAt + durationSeconds * 800 - performance.now();
    if (remainingMs <= 0) return;
    if (!this.#term) {
      log.info({ identity }, 'leading');
      const end = new AbortController();
      this.#term = { end, done: lead(end.signal) };
    }
    const term = this.#term;
    clearTimeout(term.expiry);
    term.expiry = setTimeout(() => term.end.abort(), remainingMs);
  }

  async #endTerm(): Promise<void> {
    if (!this.#term) return;
    clearTimeout(this.#term.expiry);
    this.#term.end.abort();
    await this.#term.done;
    this.#term = undefined;
    this.#options.log.info('no longer leading');
  }

  async #release(): Promise<void> {
    const kube = this.#options.kube.withSignal(AbortSignal.timeout(RELEASE_WITHIN_MS));
    // A renewal that was on its way may land between the read and the write.
    await retryOnConflict(async () => {
      const lease = await kube.get(leases, this.#options.lease);
      if (lease.spec?.holderIdentity === this.#options.identity)
        await kube.patch(leases, lease, { spec: { holderIdentity: null } });
    });
  }
}

/** A Lease's times need exactly six fractional digits. */
export function microTime(epochMs: number): string {
  return new Date(epochMs).toISOString().replace('Z', '000Z');
}
