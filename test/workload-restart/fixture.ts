import assert from 'node:assert/strict';
import type { WorkloadRef } from '../../src/api/batch-release/wire.js';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import type { Pod } from '../../src/api/core/objects.js';
import { type Spec, type WorkloadRestart, workloadRestarts } from '../../src/api/workload-restart/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { findContainerStatus } from '../../src/domain/core/pod.js';
import { labelsOf } from '../../src/domain/workload-restart/requests.js';
import { livePods } from '../batch-release/fixture/recording.js';
import { passes } from '../support/eventually.js';
import { type Fixture, uniqueName } from '../support/fixture.js';

export const KINDS = ['--kinds', 'WorkloadRestart,ContainerRecreateRequest,BatchRelease,MetricCheck'];

interface Target {
  fixture: Fixture;
  ref: WorkloadRef;
}

/** What a user does with one restart. */
export class TestRestart {
  private constructor(
    readonly fixture: Fixture,
    readonly created: WorkloadRestart,
  ) {}

  static async create({ fixture, ref }: Target, spec: Partial<Spec> = {}, name = uniqueName('restart')) {
    const metadata = { namespace: fixture.namespace, name };
    const created = await fixture.create(workloadRestarts, {
      metadata,
      spec: { workloadRef: ref, ...spec },
    });
    return new TestRestart(fixture, created);
  }

  get name() {
    return this.created.metadata.name;
  }

  patch(spec: object) {
    return this.fixture.patch(workloadRestarts, this.name, { spec });
  }

  until(what: string, holds: (restart: WorkloadRestart) => unknown) {
    return this.fixture.until(workloadRestarts, this.name, what, holds);
  }

  /** Resolves to its status, with the message and the condition that is true. */
  async reason(reason: string) {
    const restart = await this.until(
      `to give the reason ${reason}`,
      (now) => currentCondition(now)?.reason === reason,
    );
    return { ...restart.status, ...currentCondition(restart)! };
  }

  requests() {
    return this.fixture.list(containerRecreateRequests, labelsOf(this.created));
  }
}

export function restartsOf(pods: Pod[], container = 'app'): (number | undefined)[] {
  return pods.map((pod) => findContainerStatus(pod, container)?.restartCount).sort();
}

/** The watch of pods may be behind that of restarts. */
export function hasRestarts({ fixture, ref }: Target, counts: number[], container?: string): Promise<void> {
  return passes(`${ref.name} to have restarts ${counts.join()}`, () =>
    assert.deepEqual(restartsOf(livePods(fixture, ref.name), container), counts),
  );
}
