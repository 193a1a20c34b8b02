import type { Census } from './pods.js';

export function componentPhase(before: string | undefined, isStopped: boolean, census: Census): string {
  if (isStopped) return census.present > 0 ? 'Stopping' : 'Stopped';
  if (census.isSettled) return 'Running';
  if (census.failed.length > 0) return 'Failed';
  if (before === undefined || before === 'Creating') return 'Creating';
  return ['Stopping', 'Stopped', 'Starting'].includes(before) ? 'Starting' : 'Updating';
}

/** `undefined` leaves it as it is. */
export function clusterPhase(phases: string[]): string | undefined {
  const all = (...allowed: string[]): boolean => phases.every((phase) => allowed.includes(phase));
  if (all('Stopped')) return 'Stopped';
  if (all('Running', 'Stopped')) return 'Running';
  if (all('Creating')) return 'Creating';
  if (all('Creating', 'Running', 'Updating') || phases.includes('Starting')) return 'Updating';
  if (phases.includes('Stopping')) return 'Stopping';
  if (all('Failed')) return 'Failed';
  return phases.includes('Failed') ? 'Abnormal' : undefined;
}

/** As a Cluster's, but a sharding is never Abnormal. */
export function shardingPhase(phases: string[]): string {
  const phase = clusterPhase(phases) ?? 'Updating';
  return phase === 'Abnormal' ? 'Failed' : phase;
}
