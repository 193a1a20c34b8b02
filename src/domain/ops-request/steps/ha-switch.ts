import { annotate, type Change } from '../../../api/core/change.js';
import { configMaps } from '../../../api/core/objects.js';
import { labelValueOf, without, WORKS_ON } from '../../../api/core/works-on.js';
import { Label, type OpsRequest } from '../../../api/ops-request/wire.js';
import { dialectOf } from '../dialect.js';
import { isUnderWay } from '../lifecycle.js';
import { switchOf } from '../neighbours.js';
import type { RequestContext } from './context.js';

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
  const anyOf = [
    without(WORKS_ON),
    { matchLabels: { [Label.haSwitch]: labelValueOf(configMap.metadata.name) } },
  ];
  const { requests } = dialectOf(step.object);
  const isOn = enable && !(await step.observed.reader.list(requests, { namespace, anyOf })).some(needsItOff);
  return annotate(configMaps, configMap, { [ENABLE]: String(isOn) });
}
