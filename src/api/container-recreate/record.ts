import { isRecord, matchChoice, parsingOnce } from '../core/annotations.js';
import type { ObjectMeta } from '../core/meta.js';
import {
  Annotation,
  type Baseline,
  type ContainerRecreateRequest,
  type Spec,
  type Strategy,
} from './wire.js';

const RECORD_VERSION = 1;
const FAILURE_POLICIES = ['Fail', 'Ignore'] as const;

/** What a request does. It is recorded at admission, so that later edits cannot change it. */
export interface Plan {
  podName: string;
  podUid: string;
  nodeName: string;
  containers: { name: string; statusContext: Baseline }[];
  strategy: Strategy;
  activeDeadlineSeconds?: number;
}

export interface AdmissionRecord {
  admittedAt: number;
  plan: Plan;
}

/** The policy as upstream spells it, or `undefined` for one that does not exist. */
export function failurePolicyOf(strategy: Strategy | undefined): 'Fail' | 'Ignore' | undefined {
  return strategy?.failurePolicy ? matchChoice(FAILURE_POLICIES, strategy.failurePolicy) : 'Fail';
}

/** `undefined` unless every container has its baseline. */
export function toPlan(spec: Spec, podUid: string, nodeName: string): Plan | undefined {
  const containers: Plan['containers'] = [];
  for (const { name, statusContext } of spec.containers) {
    if (!statusContext) return undefined;
    const { containerID, restartCount } = statusContext;
    containers.push({ name, statusContext: { containerID, restartCount } });
  }
  const { strategy = {}, podName, activeDeadlineSeconds } = spec;
  return {
    podName,
    podUid,
    nodeName,
    containers,
    // Field by field, so that two equal plans are the same text. A Go client drops `false` and 0.
    strategy: {
      failurePolicy: failurePolicyOf(strategy) ?? strategy.failurePolicy,
      orderedRecreate: strategy.orderedRecreate ? true : undefined,
      forceRecreate: strategy.forceRecreate ? true : undefined,
      terminationGracePeriodSeconds: strategy.terminationGracePeriodSeconds,
      unreadyGracePeriodSeconds: strategy.unreadyGracePeriodSeconds,
      minStartedSeconds: strategy.minStartedSeconds === 0 ? undefined : strategy.minStartedSeconds,
    },
    activeDeadlineSeconds,
  };
}

export function writeRecord({ metadata }: ContainerRecreateRequest, record: AdmissionRecord): string {
  const at = new Date(record.admittedAt).toISOString();
  return JSON.stringify({ version: RECORD_VERSION, uid: metadata.uid, at, ...record.plan });
}

/** A record that is damaged, or was copied from another request, counts as none. */
export function readRecord({ metadata }: ContainerRecreateRequest): AdmissionRecord | undefined {
  return parse(metadata, metadata.annotations?.[Annotation.record]);
}

const parse = parsingOnce((record, metadata: ObjectMeta): AdmissionRecord | undefined => {
  if (!isRecord(record) || record.version !== RECORD_VERSION || record.uid !== metadata.uid) return undefined;
  const admittedAt = typeof record.at === 'string' ? Date.parse(record.at) : NaN;
  if (Number.isNaN(admittedAt) || !isPlan(record)) return undefined;
  const plan = toPlan(record, record.podUid, record.nodeName);
  return plan && { admittedAt, plan };
});

// Checked by hand, because the node agent reads records too and has no memory to spare for zod.
function isPlan(value: Record<string, unknown>): value is Record<string, unknown> & Plan {
  const { podName, podUid, nodeName, containers, strategy, activeDeadlineSeconds } = value;
  const isCount = (field: unknown): boolean => field === undefined || Number.isInteger(field);
  const isContainer = (container: unknown): boolean =>
    isRecord(container) &&
    typeof container.name === 'string' &&
    isRecord(container.statusContext) &&
    typeof container.statusContext.containerID === 'string' &&
    Number.isInteger(container.statusContext.restartCount);
  return (
    [podName, podUid, nodeName].every((field) => typeof field === 'string') &&
    Array.isArray(containers) &&
    containers.length > 0 &&
    containers.every(isContainer) &&
    isCount(activeDeadlineSeconds) &&
    isRecord(strategy) &&
    FAILURE_POLICIES.some((policy) => policy === strategy.failurePolicy) &&
    isCount(strategy.terminationGracePeriodSeconds) &&
    isCount(strategy.unreadyGracePeriodSeconds) &&
    isCount(strategy.minStartedSeconds)
  );
}
