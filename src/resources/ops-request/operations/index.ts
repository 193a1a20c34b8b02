import type { OpsRequest } from '../wire.js';
import { backup } from './backup.js';
import { expose } from './expose.js';
import { horizontalScaling } from './horizontal-scaling.js';
import type { Operation } from './operation.js';
import { reconfiguring } from './reconfiguring.js';
import { restart } from './restart.js';
import { start, stop } from './stop-start.js';
import { switchover } from './switchover.js';
import { upgrade } from './upgrade.js';
import { verticalScaling } from './vertical-scaling.js';
import { volumeExpansion } from './volume-expansion.js';

/** By `spec.type`. */
export const OPERATIONS: ReadonlyMap<string, Operation> = new Map([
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
]);

export function operationOf({ spec }: OpsRequest): Operation | undefined {
  return OPERATIONS.get(spec?.type ?? '');
}
