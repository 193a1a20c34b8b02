import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../api/core/change.js';
import type { KubeObject } from '../api/core/meta.js';
import type { KubeClient } from './client.js';
import { hasReason } from './errors.js';
import { diff } from './merge-patch.js';

const STATUS_RACES = 10;
/** Admission sees only a manager that is named, and lets this one open a ReleasePolicy's hold. */
const AS_US = { fieldManager: 'sandglass' };

/**
 * Makes the changes in order. Resolves to whether the cluster is now any different: it is not when a
 * webhook or a default has undone every update, and asking for the same again would then be a busy loop.
 */
export async function applyChanges(kube: KubeClient, changes: Change[]): Promise<boolean> {
  let changed = false;
  for (const change of changes) if (await applyChange(kube, change)) changed = true;
  return changed;
}

async function applyChange(kube: KubeClient, change: Change): Promise<boolean> {
  switch (change.do) {
    case 'create':
      await kube.create(change.resource, change.manifest);
      return true;
    case 'delete': {
      const { resource, object, graceSeconds } = change;
      const ifUnchanged = change.ifUnchanged ? object.metadata.resourceVersion : undefined;
      await kube.delete(resource, object.metadata, {
        graceSeconds,
        ifUnchanged,
        failsOnConflict: !ifUnchanged,
      });
      return true;
    }
    case 'patchStatus': {
      const patch: object = { status: change.status };
      return differs(change.object, await kube.patch(change.resource, change.object, patch, 'status'));
    }
    case 'applyStatus': {
      const { resource, object, status, fieldManager } = change;
      const { namespace, name, resourceVersion } = object.metadata;
      const manifest = { metadata: { namespace, name, resourceVersion }, status };
      return differs(object, await kube.apply(resource, manifest, fieldManager, 'status'));
    }
    case 'finalize':
      return differs(change.object, await kube.replace(change.resource, change.object, 'finalize'));
    case 'update':
      return update(kube, change);
  }
}

function differs(before: KubeObject, after: KubeObject): boolean {
  return before.metadata.resourceVersion !== after.metadata.resourceVersion;
}

/** A busy workload's status changes many times a second. Losing a race to that alone is no conflict. */
async function update(kube: KubeClient, { resource, from, to }: Change & { do: 'update' }): Promise<boolean> {
  const patch = diff(from, to);
  if (!patch) return false;
  let current = from;
  for (let attempt = 1; ; attempt++) {
    try {
      return differs(current, await kube.patch(resource, current, patch, undefined, AS_US));
    } catch (error) {
      if (!hasReason(error, 'Conflict') || attempt === STATUS_RACES) throw error;
      const latest = await kube.find(resource, from.metadata);
      if (!latest || !isDeepStrictEqual(withoutStatus(latest), withoutStatus(from))) throw error;
      current = latest;
    }
  }
}

function withoutStatus(object: KubeObject): object {
  const metadata = { ...object.metadata, resourceVersion: undefined, managedFields: undefined };
  // Items of a list have no type, unlike an object read alone.
  return { ...object, apiVersion: undefined, kind: undefined, status: undefined, metadata };
}
