import { createHash } from 'node:crypto';
import { applyChanges } from '../../kube/changes.js';
import { ignoring } from '../../kube/errors.js';
import { withApprovals } from '../../domain/batch-release/approval.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import { asksToKeepStrategy, NO_CONTROLS, readControls } from '../../domain/batch-release/controls.js';
import { isCompleted } from '../../domain/batch-release/lifecycle.js';
import { statedStable, withDeadline } from '../../domain/batch-release/pin.js';
import { planJson } from '../../api/batch-release/plan-json.js';
import { isManaged, readPlan } from '../../domain/batch-release/plan.js';
import { isNews, isSituation, isWarning, type Situation } from '../../domain/batch-release/condition.js';
import { readState, type State, writeState } from '../../domain/batch-release/state.js';
import type { Facts } from '../../domain/batch-release/steering.js';
import { claimedTarget, statedTarget, targetProblem } from '../../domain/batch-release/target.js';
import { type BatchRelease, batchReleases } from '../../api/batch-release/wire.js';
import { loadWorkload } from '../../domain/workloads/index.js';
import type { Setting } from '../../domain/workloads/workload.js';
import type { Change } from '../../api/core/change.js';
import type { KubeObject } from '../../api/core/meta.js';
import type { StepContext } from '../engine/context.js';

export type Context = StepContext<BatchRelease>;

/** While pods are moving, a status that differs only in its counts is written no more often than this. */
const COUNTS_EVERY_MS = 2000;

/** One reading of a release and its workload, and the only writer of the release's status. */
export class Look {
  #release: BatchRelease;

  private constructor(
    readonly context: Context,
    readonly facts: Facts,
    readonly state: State,
  ) {
    this.#release = facts.release;
  }

  static async take(
    context: Context,
    release: BatchRelease,
    now: number,
    annotateOnly: boolean,
  ): Promise<Look> {
    const { kube } = context;
    const { namespace } = release.metadata;
    const state = readState(release);
    const [stated, claimed] = [statedTarget(release), claimedTarget(state.record)];
    const target = claimed ?? (isSituation(stated) ? undefined : stated);
    const releasePlan = release.spec?.releasePlan;
    const written = readPlan(releasePlan);
    const plan =
      isSituation(written) || isManaged(release) ? written : withApprovals(written, release, state.record);
    const batchCount = releasePlan?.batches?.length ?? 0;

    // Without its CRD there can be no such workload.
    const object =
      target && (await ignoring(kube.find(target.type.resource, { namespace, ...target }), 'ResourceAbsent'));
    const setting: Setting = {
      reader: kube,
      claimant: release.metadata,
      podMetadata: releasePlan?.patchPodTemplateMetadata,
      annotateOnly,
      isManaged: isManaged(release),
      keepsStrategy: asksToKeepStrategy(release) && !isManaged(release) && !annotateOnly,
      withAutoscalers: !isManaged(release),
      stable: state.record.stable ?? statedStable(release),
      ailing: state.record.ailing,
      now,
    };
    const workload = object && (await loadWorkload(target.type, target.style, object, setting));
    const controls = isManaged(release) ? NO_CONTROLS : readControls(release, batchCount);
    const facts: Facts = {
      release,
      target,
      targetProblem: targetProblem(stated, claimed),
      workload,
      rival: object && (await findRival(context, object)),
      plan,
      controls: isSituation(controls) ? controls : withDeadline(controls, release, workload),
      planHash: createHash('sha256').update(planJson(releasePlan)).digest('hex'),
      now,
    };
    return new Look(context, facts, state);
  }

  /** The release as last read or written. */
  get release(): BatchRelease {
    return this.#release;
  }

  /** Saves the record first, since it guards the changes. Resolves to whether anything changed. */
  async apply(changes: Change[]): Promise<boolean> {
    if (changes.length === 0) return false;
    await this.saveWhatMatters();
    return applyChanges(this.context.kube, changes);
  }

  async saveWhatMatters(): Promise<void> {
    const essence = ({ situation, ...state }: State): string =>
      JSON.stringify([{ ...state, counts: undefined }, situation?.reason]);
    const written = writeState(this.#release, this.state, this.facts.now);
    const differs =
      essence(readState({ ...this.#release, status: written })) !== essence(readState(this.#release));
    const writtenAt = Date.parse(this.#release.status?.conditions?.[0]?.lastUpdateTime ?? '');
    if (differs || !(this.facts.now - writtenAt < COUNTS_EVERY_MS)) await this.save();
  }

  async save(): Promise<void> {
    const before = readState(this.#release).situation;
    const status = writeState(this.#release, this.state, this.facts.now);
    this.#release = await this.context.kube.setStatus(batchReleases, this.#release, status);
    const { situation } = this.state;
    if (situation && isNews(before, situation)) await this.tell(situation);
  }

  tell(situation: Situation): Promise<void> {
    const occasion = `${this.state.record.round ?? 0}/${this.state.batch}`;
    return this.context.notify({ type: isWarning(situation) ? 'Warning' : 'Normal', ...situation, occasion });
  }
}

/** A claim counts while its release exists and has not completed. */
async function findRival({ kube, ref }: Context, workload: KubeObject): Promise<string | undefined> {
  const claimant = claimantOf(workload);
  if (!claimant || claimant.uid === ref.uid) return undefined;
  const rival = await kube.find(batchReleases, { namespace: ref.namespace, ...claimant });
  return rival && !isCompleted(rival) ? claimant.name : undefined;
}
