import { backup } from '../operations/backup.js';
import { type Operation, UP } from '../operations/operation.js';
import { volumeExpansion } from '../operations/volume-expansion.js';
import { dataScript } from './data-script.js';
import { expose } from './expose.js';
import { reconfiguring } from './reconfiguring.js';
import { horizontalScaling, start, stop } from './replicas.js';
import { restart } from './restart.js';
import { switchover } from './switchover.js';
import { upgrade } from './upgrade.js';
import { verticalScaling } from './vertical-scaling.js';

/** Here a `lane` means that the type puts an entry on its Cluster, which keeps other requests out. */
export const LEGACY_OPERATIONS = new Map<string, Operation>([
  ['Restart', restart],
  ['Stop', stop],
  ['Start', start],
  ['HorizontalScaling', horizontalScaling],
  ['VerticalScaling', verticalScaling],
  ['VolumeExpansion', { ...volumeExpansion, lane: undefined }],
  ['Upgrade', upgrade],
  ['Reconfiguring', reconfiguring],
  ['Expose', expose],
  ['Switchover', switchover],
  ['Backup', { ...backup, field: 'backupSpec', clusterPhases: UP }],
  ['DataScript', dataScript],
]);
