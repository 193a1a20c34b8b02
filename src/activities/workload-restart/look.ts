import { classify, messageOf } from '../../kube/errors.js';
import { type Standing, standingOf, writeStanding } from '../../domain/conditions.js';
import { timestamp } from '../../api/core/time.js';
import { deadlineOf, type Progress, progressOf } from '../../domain/workload-restart/lifecycle.js';
import type { Wait } from '../../domain/workload-restart/turn.js';
import type { Status, WorkloadRestart } from '../../api/workload-restart/wire.js';
import type { StepContext } from '../engine/context.js';

export type Context = StepContext<WorkloadRestart>;

/** The usual state, whose message changes with every pod. */
export const RESTARTING = 'Restarting';

/** One reading of a restart, and the writer of its status until its end. */
export class Look {
  /** The status to be. */
  readonly status: Status;
  #restart: WorkloadRestart;

  private constructor(
    readonly context: Context,
    restart: WorkloadRestart,
  ) {
    this.#restart = restart;
    this.status = { phase: 'Pending', ...structuredClone(restart.status) };
  }

  /** Does the work if the restart is still at this stage. Its deadline also holds while the work is refused a read. */
  static async at(
    stage: Progress['stage'],
    context: Context,
    work: (look: Look) => Promise<Progress>,
  ): Promise<Progress> {
    const restart = await context.read();
    if (!restart) return { stage: 'Gone' };
    if (progressOf(restart).stage !== stage) return progressOf(restart, context.now);
    const look = new Look(context, restart);
    try {
      return await work(look);
    } catch (error) {
      if (classify(error) !== 'lasting' || !look.#isOverdue) throw error;
      return look.wait({ reason: 'Blocked', message: messageOf(error) });
    }
  }

  get #isOverdue(): boolean {
    return this.context.now >= (deadlineOf(this.#restart) ?? Infinity);
  }

  /** As last read or written. */
  get restart(): WorkloadRestart {
    return this.#restart;
  }

  /** Says what it waits for, unless its time is up. Its write fails if the restart has changed since it was read. */
  async wait({ reason, message, until }: Wait): Promise<Progress> {
    if (this.#isOverdue)
      return this.fail('DeadlineExceeded', `spec.activeDeadlineSeconds ran out. ${message}`);
    await this.#save({ is: reason === 'InvalidCheck' ? 'Stalled' : 'Reconciling', reason, message });
    return progressOf(this.#restart, until);
  }

  fail(reason: string, message: string): Promise<Progress> {
    return this.#end('Failed', { is: 'Stalled', reason, message });
  }

  succeed(message: string): Promise<Progress> {
    return this.#end('Succeeded', { is: 'Ready', reason: 'Restarted', message });
  }

  async #end(phase: Status['phase'], standing: Standing): Promise<Progress> {
    Object.assign(this.status, { phase, completionTime: timestamp(this.context.now) });
    await this.#save(standing);
    return progressOf(this.#restart);
  }

  async #save(standing: Standing): Promise<void> {
    const { context } = this;
    const { is, reason, message } = standing;
    // The Event goes first, since nothing would bring us back to it after a final status.
    if (reason !== RESTARTING && reason !== standingOf(this.#restart)?.reason)
      await context.notify({ type: is === 'Stalled' ? 'Warning' : 'Normal', reason, message });
    Object.assign(this.status, writeStanding(this.#restart, standing, context.now));
    this.#restart = await context.kube.setStatus(context.resource, this.#restart, this.status);
  }
}
