import { isRecord, parseJson } from '../../api/core/annotations.js';
import { someOf } from '../../api/core/names.js';
import { compareQuantities } from '../../api/core/quantity.js';
import { Annotation, type OpsRequest } from '../../api/ops-request/wire.js';
import { type Configurations, configurationsBefore, editsOf, type Order, type Values } from './edits.js';

// What a request changes, in words.

export interface Difference {
  component: string;
  name: string;
  before?: string;
  after?: string;
}

const SIZE = / (?:request|limit|volume)$/;
const COUNT = /(?:replicas|shards)$/;
const MOVED = /^Role (\S+) has moved from (\S+) to (\S+)$/;

/** "main replicas 3 → 1". Until the request has started, only what it asks for is known. */
export function changeOf(request: OpsRequest, order: Order): string | undefined {
  const before = configurationsBefore(request);
  const asked = editsOf(order)?.flatMap(({ component, after }) => differing(component, {}, after));
  const parts = before && asked ? inWords(differencesOf(order, before)) : asked && inWords(asked, false);
  return someOf(parts ?? subjectsOf(request, order)) || undefined;
}

export function differencesOf(order: Order, before: Configurations): Difference[] {
  return (editsOf(order, before) ?? []).flatMap(({ component, read, after }) =>
    differing(component, read(before.get(component) ?? {}), after),
  );
}

export function differing(component: string, before: Values, after: Values): Difference[] {
  return Object.keys({ ...before, ...after })
    .map((name) => ({ component, name, before: before[name], after: after[name] }))
    .filter((each) =>
      SIZE.test(each.name) ? compareQuantities(each.before, each.after) !== 0 : each.before !== each.after,
    );
}

/** Whether it stops pods, or takes something from them. */
export function isLoss({ name, before, after }: Difference): boolean {
  if (name.endsWith(' limit'))
    return after !== undefined && (!before || compareQuantities(after, before) < 0);
  if (SIZE.test(name) || COUNT.test(name)) return compareQuantities(after, before) < 0;
  // Even a pod that comes online can take the place of another.
  if (name === 'offline') return true;
  return name.startsWith('service ') ? after === undefined : after === 'stopped';
}

/** A request and a limit that move together are one entry. */
export function inWords(differences: Difference[], isBeforeKnown = true): string[] {
  const lines = differences.map(({ component, name, before, after }) => {
    const isRelative = !isBeforeKnown && /^[+-]/.test(after ?? '');
    const move = [isBeforeKnown && shown(before), !isRelative && '→', shown(after)];
    return [component, name, ...move].filter(Boolean).join(' ');
  });
  const all = new Set(lines);
  return lines.flatMap((line) => {
    if (line.includes(' limit ') && all.has(line.replace(' limit ', ' request '))) return [];
    return all.has(line.replace(' request ', ' limit ')) ? line.replace(' request ', ' ') : line;
  });
}

function shown(value = 'none'): string {
  return value === '' ? 'default' : value;
}

/** For the types that set no values. It has no parameter's value, which may be a secret. */
function subjectsOf(request: OpsRequest, order: Order): string[] {
  const { spec, type } = order;
  switch (type) {
    case 'Restart':
      return (spec.restart ?? []).map(({ componentName }) => `pods of ${componentName}`);
    case 'Switchover':
      return switchovers(request, order);
    case 'Expose':
      return (spec.expose ?? []).flatMap((entry) =>
        entry.services.map(({ name }) => `service ${name} → ${entry.switch === 'Enable' ? 'on' : 'off'}`),
      );
    case 'Reconfiguring':
      return [
        ...(spec.reconfigures ?? []).flatMap(({ parameters = [] }) => parameters),
        ...(spec.reconfigure?.configurations ?? []).flatMap(({ keys }) => keys),
      ].map(({ key }) => key);
    case 'RebuildInstance':
      return (spec.rebuildFrom ?? []).flatMap(({ instances }) => instances.map(({ name }) => `pod ${name}`));
    case 'Restore':
      return spec.restore ? [`from Backup ${spec.restore.backupName}`] : [];
    default:
      return [];
  }
}

function switchovers({ status }: OpsRequest, { dialect, spec, annotations }: Order): string[] {
  const entries = spec.switchover ?? [];
  if (dialect === 'legacy') {
    const notes = parseJson(status?.conditions?.find(({ type }) => type === 'Switchover')?.message);
    return entries.map(({ componentName = '', instanceName }) => {
      const note = isRecord(notes) && notes[componentName];
      const former = isRecord(note) && typeof note.OldPrimary === 'string' ? ` ${note.OldPrimary}` : '';
      return `leader${former} → ${instanceName === '*' ? 'another pod' : instanceName}`;
    });
  }
  const details = Object.values(status?.components ?? {}).flatMap(
    ({ progressDetails = [] }) => progressDetails,
  );
  const moves = details.map(({ message = '' }) => MOVED.exec(message) ?? []);
  return entries.map(({ instanceName, candidateName = 'another pod' }) => {
    const [, role = annotations?.[Annotation.fromRole] ?? 'role of', , successor = candidateName] =
      moves.find(([, , from]) => from === instanceName) ?? [];
    return `${role} ${instanceName} → ${successor}`;
  });
}
