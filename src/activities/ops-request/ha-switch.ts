import { edit, mark } from '../../api/core/change.js';
import { configMaps } from '../../api/core/objects.js';
import { Annotation, type OpsRequest } from '../../api/ops-request/wire.js';
import { isUnderWay } from '../../domain/ops-request/lifecycle.js';
import { applyChanges } from '../../kube/changes.js';
import { listRequests } from './queue.js';
import type { Context } from './subject.js';

const ENABLE = 'enable';

/** Keeps a database's own failover from fighting the operation. Only a ConfigMap that has the switch is touched. */
export async function switchHa(context: Context, request: OpsRequest, enable: boolean): Promise<void> {
  const name = switchOf(request);
  const configMap = name && (await context.kube.find(configMaps, { namespace: context.ref.namespace, name }));
  if (!configMap || configMap.metadata.annotations?.[ENABLE] === undefined) return;

  // The request that superseded this one may need it to stay off.
  const needsItOff = (other: OpsRequest): boolean =>
    other.metadata.uid !== request.metadata.uid && isUnderWay(other) && switchOf(other) === name;
  if (enable && (await listRequests(context)).some(needsItOff)) return;
  await applyChanges(
    context.kube,
    edit(configMaps, configMap, (copy) => mark(copy, 'annotations', { [ENABLE]: String(enable) })),
  );
  // The next request may have started meanwhile, and found it still off.
  if (enable && (await listRequests(context)).some(needsItOff)) await switchHa(context, request, false);
}

function switchOf({ metadata }: OpsRequest): string | undefined {
  return metadata.annotations?.[Annotation.disableHa]?.trim();
}
