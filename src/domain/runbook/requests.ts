import { batchReleases, Control } from '../../api/batch-release/wire.js';
import type { ApiResource } from '../../api/core/meta.js';
import { workloadRestarts } from '../../api/workload-restart/wire.js';
import { type Draft, draftProblem, draftRelease } from '../batch-release/draft.js';
import { CURRENT, LEGACY } from '../ops-request/dialect.js';
import type { NamedWorkload, Work, Works } from './work.js';

// The request that a step makes. There is no second way to operate, restart or release.

export interface Request {
  resource: ApiResource;
  spec: unknown;
  annotations?: Record<string, string>;
}

/** No TTL may delete a result before its run has read it. The request goes with the run. */
const NO_TTL = {
  ttlSecondsAfterSucceed: undefined,
  ttlSecondsAfterUnsuccessfulCompletion: undefined,
  ttlSecondsAfterFinished: undefined,
};

const FIELDS = {
  [`annotation ${Control.soak}`]: 'release.soak',
  [`annotation ${Control.batchDeadline}`]: 'release.deadline',
  [`annotation ${Control.traffic}: `]: 'release.',
  'spec.releasePlan.rollingStyle': 'release.style',
};

export function requestOf(work: Work): Request | undefined {
  if (work.do === 'operation') return operationRequest(work.spec);
  if (work.do === 'restart') return restartRequest(work.spec);
  return work.do === 'release' ? releaseRequest(work.spec) : undefined;
}

export function operationRequest(spec: Works['operation']): Request {
  return { resource: (spec.clusterRef ? LEGACY : CURRENT).requests, spec: { ...spec, ...NO_TTL } };
}

export function restartRequest(spec: Works['restart']): Request {
  return { resource: workloadRestarts, spec: { ...spec, ...NO_TTL, workloadRef: refOf(spec.workloadRef) } };
}

export function releaseRequest(spec: Works['release'], change?: string): Request & Draft {
  const { workloadRef, traffic, checks, smokeTests } = spec;
  const lists = {
    traffic: traffic && JSON.stringify(traffic),
    checks: checks?.join(),
    smokeTests: smokeTests?.join(),
  };
  return { resource: batchReleases, ...draftRelease(refOf(workloadRef), { ...spec, ...lists, change }) };
}

/** Upstream's CRD takes any plan, so a dry run would not find these. */
export function releaseProblem(spec: Works['release']): string | undefined {
  if (spec.smokeTests?.length && !spec.traffic) return 'release.smokeTests needs release.traffic';
  if (spec.traffic && (spec.style ?? 'Partition') === 'Partition')
    return 'release.traffic needs style Canary or BlueGreen';
  return draftProblem(releaseRequest(spec), FIELDS);
}

function refOf({ type: { resource }, name }: NamedWorkload): {
  apiVersion: string;
  kind: string;
  name: string;
} {
  return { apiVersion: resource.apiVersion, kind: resource.kind, name };
}
