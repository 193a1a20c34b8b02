import type { Installation } from '../../api/installation.js';

export interface Finding {
  check: string;
  /** `skipped`: there is nothing to check, or this user may not look. */
  result: 'ok' | 'skipped' | 'warning' | 'failed';
  message: string;
  fix?: string;
}

export type CheckResult = Omit<Finding, 'check'>;

/** An installation, as its Lease tells of it. Its name is also that of its task queue. */
export interface Operator extends Installation {
  name: string;
  namespace: string;
  isAlive: boolean;
}

export const ok = (message: string): CheckResult => ({ result: 'ok', message });
export const skipped = (message: string, fix?: string): CheckResult => ({ result: 'skipped', message, fix });
export const warning = (message: string, fix: string): CheckResult => ({ result: 'warning', message, fix });
export const failed = (message: string, fix: string): CheckResult => ({ result: 'failed', message, fix });

export function some(names: string[]): string {
  return names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');
}
