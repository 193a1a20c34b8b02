import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { Installation } from '../../api/installation.js';
import type { KubeClient } from '../../kube/client.js';
import type { Scope } from './scope.js';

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

export type Check = (kube: KubeClient, operators: Operator[]) => Promise<CheckResult[]>;

/** What `doctor` checks for one kind, besides the CRD, rights, policies and finalizers of its descriptor. */
export interface KindChecks {
  /** By their titles. They get every running operator. */
  checks?: Record<string, Check>;
  /** By their titles. They look at users' objects, whether or not an operator is known. */
  objectChecks?: Record<string, (scope: Scope, operators?: Operator[]) => Promise<CheckResult[]>>;
  /** It gets the operators that serve the kind, if any does. */
  conflictingOwners?: Check;
  /** What to say of an operator that lacks these `extraRights`. */
  optionalRights?: Record<string, CheckResult>;
  /** Finds its marks on other objects. */
  stranded?: (stranded: Stranded) => Promise<void>;
}

export interface Stranded {
  kube: KubeClient;
  /** In every namespace. Empty where the kind is not installed. */
  list: <T extends KubeObject>(resource: ApiResource<T>) => Promise<T[]>;
  /** The first that says `what` of an object stands. `fix` gets it as kubectl takes it. Default: to unstick it. */
  add: (resource: ApiResource, object: KubeObject, what: string, fix?: (reference: string) => string) => void;
  results: CheckResult[];
}

export const UNCHECKED = 'not checked, since ';

export const POLICY_FIXES = {
  validating: "Enable it under the chart's policies, or apply deploy/validating.yaml",
  mutating:
    "Where the cluster serves MutatingAdmissionPolicy, enable it under the chart's policies, " +
    'or apply deploy/mutating-v1.yaml (before Kubernetes 1.36, mutating-v1beta1.yaml)',
};

export const ok = (message: string): CheckResult => ({ result: 'ok', message });
export const skipped = (message: string, fix?: string): CheckResult => ({ result: 'skipped', message, fix });
/** There may be something to find, which this user cannot. */
export const unchecked = (why: string): CheckResult => skipped(`${UNCHECKED}${why}`);
export const warning = (message: string, fix: string): CheckResult => ({ result: 'warning', message, fix });
export const failed = (message: string, fix: string): CheckResult => ({ result: 'failed', message, fix });

export function some(names: string[]): string {
  return names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');
}
