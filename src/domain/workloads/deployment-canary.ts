import { CANARY_LABEL } from '../../api/batch-release/traffic.js';
import { batchReleases, CANARY_FINALIZER, Label } from '../../api/batch-release/wire.js';
import { type Deployment, deployments, type PodTemplate, type ReplicaSet } from '../../api/core/apps.js';
import { type Change, deletions, edit, type Reader, withoutFinalizer } from '../../api/core/change.js';
import {
  type ApiResource,
  controllerOf,
  isDeleting,
  type KubeObject,
  type ObjectName,
  ownedBy,
} from '../../api/core/meta.js';
import { shortHash } from '../../api/core/names.js';
import { invalid, type ReleaseCondition } from '../batch-release/condition.js';
import type { Counts } from './arithmetic.js';
import { allowForExtraPods, type Autoscaling } from './autoscalers.js';
import { type Claimant, claimantOf, claimBy } from './claim.js';
import { DeploymentWorkload, hashLabelOf } from './deployment.js';
import { sum, templateHash } from './replica-sets.js';
import { type Allowance, controlledBy, isObserved, type Rollback, type Setting } from './workload.js';

const MAX_LABEL_LENGTH = 63;

/** The Deployment stays paused at full size, and a second one beside it runs the new template. */
export class CanaryDeployment extends DeploymentWorkload {
  /** The one with the template to release. Any other is left from an earlier template. */
  readonly #canary: Deployment | undefined;
  readonly #canarySets: ReplicaSet[];

  constructor(
    object: Deployment,
    setting: Setting,
    selected: ReplicaSet[],
    autoscaling: Autoscaling,
    private readonly canaries: Deployment[],
  ) {
    super(object, setting, selected, autoscaling);
    const [name, hash] = [this.#name, templateHash(this.#template)];
    // By name if a webhook has altered its template, and by template if upstream named it.
    const isWanted = ({ metadata, spec }: Deployment): boolean =>
      metadata.name === name || templateHash(spec.template) === hash;
    this.#canary = canaries.find((each) => !isDeleting(each) && isWanted(each));
    this.#canarySets = this.#canary ? controlledBy(selected, this.#canary) : [];
  }

  override get counts(): Counts {
    const status = this.#canary?.status;
    return { updated: status?.replicas ?? 0, updatedReady: status?.availableReplicas ?? 0 };
  }

  override get hasCurrentStatus(): boolean {
    return super.hasCurrentStatus && (!this.#canary || isObserved(this.#canary));
  }

  override get refusal(): ReleaseCondition | undefined {
    const selected = this.object.spec.selector.matchLabels ?? {};
    const patched = Object.entries(this.setting.podMetadata?.labels ?? {});
    const [key, value] = patched.find(([name, text]) => (selected[name] ?? text) !== text) ?? [];
    const field = `spec.releasePlan.patchPodTemplateMetadata.labels[${key ?? ''}]`;
    return key === undefined
      ? undefined
      : invalid(field, value, "a label that the Deployment's selector allows");
  }

  override get watchTarget(): { resource: ApiResource; object: KubeObject } {
    return { resource: deployments, object: this.#canary ?? this.object };
  }

  override describe(): { updateRevision?: string } {
    return { updateRevision: hashLabelOf(this.#canarySets[0]) ?? this.revision };
  }

  hold(allowance: Allowance | undefined): Change[] {
    const extra = Math.max(this.creationFailure ? 0 : (allowance?.updated ?? 0), this.counts.updated);
    return [...this.claimPaused(), ...allowForExtraPods(this.autoscaling, this.replicas, extra)];
  }

  override move({ updated }: Allowance): Change[] {
    const superseded = this.canaries.filter((each) => each !== this.#canary);
    if (superseded.length > 0) return removeCanaries(superseded);
    return this.#canary ? scale(this.#canary, updated) : [this.#create(updated)];
  }

  /** The canary is emptied, not deleted, so that its status tells when its pods are gone. */
  override rollBack(stable: string): Rollback | undefined {
    const rollback = super.rollBack(stable);
    const canaryPods = sum(this.canaries, ({ spec, status }) =>
      Math.max(spec.replicas ?? 0, status?.replicas ?? 0),
    );
    return (
      rollback && {
        ...rollback,
        strays: rollback.strays + canaryPods,
        changes: [...rollback.changes, ...this.canaries.flatMap((canary) => scale(canary, 0))],
      }
    );
  }

  protected override get updatedSets(): ReplicaSet[] {
    return this.#canarySets;
  }

  get #template(): PodTemplate {
    const { metadata, spec } = this.object.spec.template;
    const patched = (field: 'labels' | 'annotations'): Record<string, string> | undefined => {
      const own = field === 'labels' && this.setting.isRouted && { [CANARY_LABEL]: 'true' };
      const entries = { ...metadata?.[field], ...this.setting.podMetadata?.[field], ...own };
      return Object.keys(entries).length > 0 ? entries : undefined;
    };
    return {
      metadata: { ...metadata, labels: patched('labels'), annotations: patched('annotations') },
      spec,
    };
  }

  /** From the release and the template, so that a retry cannot make a second canary. */
  get #name(): string {
    const suffix = shortHash(this.setting.claimant.uid + templateHash(this.#template)).slice(0, 6);
    return `${this.object.metadata.name.slice(0, 200)}-${suffix}`;
  }

  #create(replicas: number): Change {
    const { namespace, name } = this.object.metadata;
    const { claimant, isRouted } = this.setting;
    // Deleting the release in the foreground would take its pods before their requests have moved.
    const owner = isRouted ? ownedBy(deployments, this.object.metadata) : ownedBy(batchReleases, claimant);
    const manifest = {
      metadata: {
        namespace,
        name: this.#name,
        labels: canaryLabel(name),
        annotations: claimBy(claimant),
        finalizers: [CANARY_FINALIZER],
        ownerReferences: [owner],
      },
      spec: { ...this.object.spec, replicas, paused: false, template: this.#template },
    };
    return { do: 'create', resource: deployments, manifest };
  }
}

export async function findCanaries(
  reader: Reader,
  stable: ObjectName,
  { uid }: Claimant,
): Promise<Deployment[]> {
  const labelled = await reader.list(deployments, {
    namespace: stable.namespace,
    labels: canaryLabel(stable.name),
  });
  return labelled.filter((canary) =>
    [controllerOf(canary), claimantOf(canary)].some((owner) => owner?.uid === uid),
  );
}

/** Leaves them to the garbage collector, which takes them with their release. */
export function freeCanaries(canaries: Deployment[]): Change[] {
  return canaries.flatMap((canary) => withoutFinalizer(deployments, canary, CANARY_FINALIZER));
}

export function removeCanaries(canaries: Deployment[]): Change[] {
  const live = canaries.filter((canary) => !isDeleting(canary));
  return [...freeCanaries(canaries), ...deletions(deployments, live)];
}

function canaryLabel(stable: string): Record<string, string> {
  return { [Label.canaryOf]: stable.slice(0, MAX_LABEL_LENGTH).replace(/(?<![^a-z\d])[^a-z\d]+$/, '') };
}

function scale(canary: Deployment, replicas: number): Change[] {
  return edit(deployments, canary, (copy) => (copy.spec.replicas = replicas));
}
