import type { MaintenanceWindow } from '../../api/maintenance-window/wire.js';
import { currentCondition } from '../../domain/conditions.js';
import { maintenanceWindow } from '../../domain/maintenance-window/lifecycle.js';
import { type KindView, nextTimer } from './view.js';

const FREEZES_SHOWN = 5;

export const windowView: KindView<MaintenanceWindow> = {
  kind: maintenanceWindow,

  details(window, kube) {
    const { spec, status } = window;
    const freezes = (spec.freezes ?? [])
      .filter(({ until }) => Date.parse(until) > kube.now())
      .sort((a, b) => Date.parse(a.from) - Date.parse(b.from))
      .slice(0, FREEZES_SHOWN)
      .map(({ from, until, reason }) => ({
        label: 'Freeze',
        text: `from ${from} until ${until}${reason ? `: ${reason}` : ''}`,
      }));
    const what = currentCondition(window)?.reason === 'Open' ? 'this opening ends' : 'it opens';
    return {
      rows: [],
      notes: [{ label: 'Zone', text: spec.timeZone ?? 'UTC' }, ...freezes],
      timer: nextTimer({ [what]: status?.nextChange ? Date.parse(status.nextChange) : undefined }),
    };
  },
};
