import { annotate, type Change } from '../../../api/core/change.js';
import { configMaps } from '../../../api/core/objects.js';
import { Annotation, type OpsRequest } from '../../../api/ops-request/wire.js';
import { isUnderWay } from '../lifecycle.js';
import { listRequests, type RequestContext } from './context.js';

const ENABLE = 'enable';

/** Keeps a database's own failover from fighting the operation. Only a ConfigMap that has the switch is touched. */
export async function switchHa(step: RequestContext, enable: boolean): Promise<Change[]> {
  const { namespace, uid } = step.object.metadata;
  const name = switchOf(step.object);
  const configMap = name && (await step.observed.reader.find(configMaps, { namespace, name }));
  if (!configMap || configMap.metadata.annotations?.[ENABLE] === undefined) return [];

  // The request that superseded this one, or the next in line, may need it off.
  const needsItOff = (other: OpsRequest): boolean =>
    other.metadata.uid !== uid && isUnderWay(other) && switchOf(other) === name;
  const isOn = enable && !(await listRequests(step)).some(needsItOff);
  return annotate(configMaps, configMap, { [ENABLE]: String(isOn) });
}

function switchOf({ metadata }: OpsRequest): string | undefined {
  return metadata.annotations?.[Annotation.disableHa]?.trim();
}
