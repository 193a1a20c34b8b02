import { readRecord } from '../../src/api/batch-release/record.js';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { releasePolicies } from '../../src/api/release-policy/wire.js';
import { approval } from '../../src/domain/batch-release/approval.js';
import type { Action } from './action.js';
import { NAME } from './manifest.js';
import type { Model } from './model.js';
import { applied, type Flaw, flawOf, isPending, rejected, type State, stopOf } from './state.js';
import { LONG_DEADLINE, type World } from './world.js';

// What Git, an autoscaler and the people who steer a release do.

export function apply(flaw?: Flaw): Action {
  return {
    name: 'apply',
    isPossible: (model) => !flaw || !model.mayHaveBadStable,
    run: (model, world, isRushed) => deliver(model.newVersion(flaw), model, world, isRushed),
  };
}

export const revert: Action = {
  name: 'revert to',
  isPossible: (model) => model.isUnreleased && !model.mayHaveBadStable,
  run: (model, world, isRushed) => deliver(model.states[0]!.stable, model, world, isRushed),
};

export const revertPromoted: Action = {
  name: 'go back to',
  needsRest: true,
  isPossible: (model) => formerStable(model) !== undefined && !model.mayHaveBadStable,
  run: (model, world) => deliver(formerStable(model)!, model, world, false),
};

export const applyRejected: Action = {
  name: 'apply the rejected',
  isPossible: ({ states }) => states.every((each) => each.rejected && each.rejected !== each.template),
  run: (model, world, isRushed) => deliver(model.states[0]!.rejected!, model, world, isRushed),
};

export const reapply: Action = {
  name: 'apply again',
  isPossible: () => true,
  async run(model, world, isRushed) {
    // A rollback may be replacing pods, which Kubernetes makes from the template.
    if (isRushed && model.setup.kind === 'DaemonSet') model.exposed.add(model.template);
    await world.applyFromGit(model.template, model.replicas);
  },
};

export function scale(replicas: number): Action {
  return {
    name: `scale to ${replicas}`,
    isPossible: (model) => model.replicas !== replicas && (model.replicas === 0 || !model.mayHaveBadStable),
    async run(model, world, isRushed) {
      if (replicas > model.replicas && growsWithTemplate(model, isRushed)) model.exposed.add(model.template);
      model.step((state) => {
        const scaled = { ...state, replicas };
        // A StatefulSet that then has only ready pods of the template has forgotten its stable revision.
        const mayForget =
          model.setup.kind === 'StatefulSet' &&
          isPending(state) &&
          isOnEveryPod(state) &&
          !flawOf(state.template);
        return mayForget ? [scaled, { ...scaled, given: Math.max(state.given, replicas) }] : scaled;
      });
      if (model.setup.kind === 'DaemonSet') await world.hosts.assign(replicas);
      else await world.patch(world.resource, NAME, { spec: { replicas } } as object);
    },
  };
}

export const approve: Action = {
  name: 'approve',
  needsRest: true,
  isPossible: (model) => isReleasing(model) && !flawOf(model.template),
  async run(model, world) {
    const release = world.release!;
    const value = approval(readRecord(release)!, stopOf(model.states[0]!, model.setup)!);
    model.step((state) => ({ ...state, approvals: state.approvals + 1 }));
    await world.patch(batchReleases, release.metadata.name, {
      metadata: { annotations: { [Control.approved]: value } },
    });
  },
};

export const abort: Action = {
  name: 'abort',
  needsRest: true,
  isPossible: (model) => isReleasing(model) && !model.mayHaveBadStable,
  run: (model, world) =>
    reject(model, world, () =>
      world.patch(batchReleases, world.release!.metadata.name, {
        metadata: { annotations: { [Control.abort]: 'true' } },
      }),
    ),
};

export const missDeadline: Action = {
  name: 'let the deadline pass',
  needsRest: true,
  isPossible: (model) => abort.isPossible(model) && flawOf(model.template) !== undefined,
  async run(model, world) {
    await reject(model, world, () => world.setDeadline('1s'));
    await world.patch(releasePolicies, NAME, { spec: { batchDeadline: LONG_DEADLINE } });
  },
};

/** Whether a release stands at a batch, once all is at rest. */
export function isReleasing({ outcomes, replicas }: Readonly<Model>): boolean {
  return replicas > 0 && outcomes.every(isPending);
}

async function deliver(version: string, model: Model, world: World, isRushed: boolean): Promise<string> {
  const { kind, style, admitted } = model.setup;
  const { revisions } = world;
  // Pods that Kubernetes still owes get the newest template, and so do others while nothing shuts an open hold.
  const isOwed = model.exposed.size > 0 || (isRushed && kind === 'DaemonSet');
  const mayBeOpen = isRushed && !admitted && (kind === 'StatefulSet' || style !== undefined);
  if (isOwed || mayBeOpen) model.exposed.add(version);
  model.step((state) =>
    applied(state, version).flatMap((next) =>
      // The open batch's share of pods may keep it.
      mayBeOpen && isPending(next) ? [next, { ...next, given: Math.max(next.given, state.given) }] : next,
    ),
  );
  await world.applyFromGit(version, model.replicas);
  await world.wait(`the policy to notice ${version}`, () => {
    const { currentRevision, rejectedRevision } = world.policy?.status ?? {};
    if (currentRevision === undefined) return false;
    if (!revisions.has(version) && ![...revisions.values()].includes(currentRevision))
      revisions.set(version, currentRevision);
    const mayBeWrittenBack = kind !== 'Deployment' && model.states.some(({ stable }) => stable === version);
    const isUnseen = mayBeWrittenBack && revisions.has(version) && currentRevision === rejectedRevision;
    return currentRevision === revisions.get(version) || isUnseen;
  });
  return version;
}

async function reject(model: Model, world: World, cause: () => Promise<unknown>): Promise<void> {
  const { template } = model;
  model.condemned.add(template);
  model.step(rejected);
  await cause();
  await world.wait(
    `rule 3: ${template} to be rejected`,
    () => world.policy?.status?.rejectedRevision === world.revisions.get(template),
  );
}

function formerStable({ stables, outcomes, condemned }: Readonly<Model>): string | undefined {
  const isInUse = (version: string) =>
    outcomes.some((each) => [each.stable, each.template].includes(version));
  return [...stables].findLast((version) => !isInUse(version) && !condemned.has(version));
}

/** Where Kubernetes gives added pods the template, whatever the hold says. */
function growsWithTemplate({ setup, replicas, states }: Model, isRushed: boolean): boolean {
  switch (setup.kind) {
    case 'DaemonSet':
      return true;
    case 'StatefulSet':
      // Its partition is open while a pod is being updated.
      return isRushed || states.some(isOnEveryPod);
    case 'Deployment':
      return (
        replicas > 0 &&
        (setup.style === 'BlueGreen' || setup.declared !== undefined || states.some(isOnEveryPod))
      );
  }
}

/** As it is where there are none. */
function isOnEveryPod({ given, replicas }: State): boolean {
  return given >= replicas;
}
