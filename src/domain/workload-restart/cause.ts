import { readRecord } from '../../api/container-recreate/record.js';
import type { Reader } from '../../api/core/change.js';
import { earliest } from '../../api/core/time.js';
import { findBlocker, isHeldByKubelet } from '../container-recreate/blocker.js';
import { containerRecreate, isFinished } from '../container-recreate/lifecycle.js';
import { FIRST_RECHECK_MS, nextRecheck, podCause } from '../core/pod-cause.js';
import { isPodReady } from '../core/pod.js';
import type { Restarting } from './pods.js';

// Why a pod that is being restarted is not back.

export async function whyNotBack(reader: Reader, { pod, request }: Restarting, now: number): Promise<string> {
  if (isFinished(request)) return (await podCause(reader, pod, now)).description;
  const plan = readRecord(request)?.plan;
  const blocker = plan && (await findBlocker(reader, plan, pod));
  return `pod ${pod.metadata.name}: ${blocker ?? containerRecreate.summarise(request).message ?? 'its agent has yet to finish'}`;
}

/** Only a pod that the kubelet refuses, or that is slow, is asked about: an ordinary restart costs no further reads. */
export async function findDelay(
  reader: Reader,
  restarting: Restarting[],
  now: number,
): Promise<{ description?: string; recheckAt?: number }> {
  const askedAt = ({ request }: Restarting): number => Date.parse(request.metadata.creationTimestamp);
  const isRefused = ({ pod, request }: Restarting): boolean => {
    const plan = readRecord(request)?.plan;
    return plan !== undefined && isHeldByKubelet(plan, pod);
  };
  const isSlow = (each: Restarting): boolean => now >= askedAt(each) + FIRST_RECHECK_MS;
  // One that is ready only waits out the workload's minReadySeconds.
  const away = restarting.filter(({ pod, request }) => !isFinished(request) || !isPodReady(pod));
  const delayed = away.find(isRefused) ?? away.find(isSlow);
  return {
    description: delayed && (await whyNotBack(reader, delayed, now)),
    recheckAt: earliest(away.map((each) => nextRecheck(askedAt(each), now))),
  };
}
