import type { OpsRequest } from '../../../api/ops-request/wire.js';
import { dialectOf } from '../dialect.js';
import { LEGACY_OPERATIONS } from '../legacy/index.js';
import { backup } from './backup.js';
import { custom } from './custom/custom.js';
import { expose } from './expose.js';
import { horizontalScaling } from './horizontal-scaling.js';
import type { Operation } from './operation.js';
import { rebuildInstance } from './rebuild/rebuild.js';
import { reconfiguring } from './reconfiguring.js';
import { restart } from './restart.js';
import { restore } from './restore.js';
import { start, stop } from './stop-start.js';
import { switchover } from './switchover.js';
import { upgrade } from './upgrade.js';
import { verticalScaling } from './vertical-scaling.js';
import { volumeExpansion } from './volume-expansion.js';

const CURRENT_OPERATIONS = new Map([
  ['Restart', restart],
  ['Stop', stop],
  ['Start', start],
  ['HorizontalScaling', horizontalScaling],
  ['VerticalScaling', verticalScaling],
  ['VolumeExpansion', volumeExpansion],
  ['Upgrade', upgrade],
  ['Reconfiguring', reconfiguring],
  ['Expose', expose],
  ['Switchover', switchover],
  ['Backup', backup],
  ['Restore', restore],
  ['RebuildInstance', rebuildInstance],
  ['Custom', custom],
]);

/** The types of a request's dialect, by `spec.type`. */
export function operationsOf(request: OpsRequest): ReadonlyMap<string, Operation> {
  return { current: CURRENT_OPERATIONS, legacy: LEGACY_OPERATIONS }[dialectOf(request).name];
}

export function operationOf(request: OpsRequest): Operation | undefined {
  return operationsOf(request).get(request.spec?.type ?? '');
}
