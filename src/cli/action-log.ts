import { type Action, withAction } from '../api/core/audit.js';
import { type Change, mark } from '../api/core/change.js';
import type { KubeObject } from '../api/core/meta.js';
import { applyChanges } from '../kube/changes.js';
import { ignoring, retryOnConflict } from '../kube/errors.js';
import type { Session } from './session.js';
import type { KindView } from './views/view.js';

/** Makes the changes, with the action's line in the very write to the object that it steers. */
export async function logged(
  session: Session,
  object: KubeObject,
  changes: Change[],
  action: Pick<Action, 'verb' | 'detail' | 'at'>,
): Promise<void> {
  const { kube, reason } = session;
  const at = new Date(kube.now()).toISOString();
  const line = withAction(object, { at, ...action, by: await session.user(), reason });
  for (const change of changes)
    if (change.do === 'update' && change.from.metadata.uid === object.metadata.uid)
      mark(change.to, 'annotations', line);
  await applyChanges(kube, changes);
}

/** For an action that is no edit of the object. One that has deleted it leaves no line. */
export async function logAfterwards(
  session: Session,
  { kind: { resource } }: KindView,
  { metadata }: KubeObject,
  action: Pick<Action, 'verb' | 'detail'>,
): Promise<void> {
  const log = async (): Promise<void> => {
    const from = await session.kube.get(resource, metadata);
    await logged(session, from, [{ do: 'update', resource, from, to: structuredClone(from) }], action);
  };
  await ignoring(retryOnConflict(log), 'NotFound', 'Forbidden');
}
