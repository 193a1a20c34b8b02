import { containerRecreateRequests } from '../api/container-recreate/wire.js';
import { pods } from '../api/core/objects.js';
import { graceSecondsOf } from '../domain/container-recreate/admission.js';
import { deadlineOf, isUnderWay } from '../domain/container-recreate/lifecycle.js';
import { findContainer } from '../domain/core/pod.js';
import type { KubeClient } from '../kube/client.js';
import { messageOf } from '../kube/errors.js';
import type { EventRecorder } from '../kube/events.js';
import { runPreStop } from './pre-stop.js';
import type { Instance, Runtime } from './runtime.js';
import type { Restart } from './turn.js';

const MIN_STOP_SECONDS = 2;

export interface StopContext {
  kube: KubeClient;
  events: EventRecorder;
  hookHosts: string[];
  signal: AbortSignal;
}

/** Runs the hook, then stops the instance unless the request has ended meanwhile. Returns a stop error. */
export async function stopContainer(
  { kube, events, hookHosts, signal }: StopContext,
  { request, plan, pod }: Restart,
  { runtime, name, instance }: { runtime: Runtime; name: string; instance: Instance },
): Promise<string | undefined> {
  const tellPod = (type: 'Normal' | 'Warning', reason: string, message: string): Promise<void> =>
    events.record(pods, pod.metadata, { type, reason, message, occasion: instance.id });
  const graceSeconds = graceSecondsOf(plan, pod);
  const container = findContainer(pod, name);
  const hook = container?.lifecycle?.preStop;

  const killing = `Stopping container ${name} by ContainerRecreateRequest ${request.metadata.name}`;
  await tellPod('Normal', 'Killing', killing);

  let hookSeconds = 0;
  if (hook && graceSeconds > 0) {
    const startedAt = performance.now();
    const options = { pod, container, instanceId: instance.id, runtime, graceSeconds, hookHosts, signal };
    const failure = await runPreStop(hook, options).then(() => undefined, messageOf);
    // Timers may fire a millisecond early, which must not turn 3 s into 2.
    hookSeconds = Math.floor((performance.now() - startedAt + 5) / 1000);
    signal.throwIfAborted();
    if (failure)
      await tellPod('Warning', 'FailedPreStopHook', `preStop hook of container ${name} failed: ${failure}`);
  }

  const latest = await kube.find(containerRecreateRequests, request.metadata);
  if (!latest || !isUnderWay(latest) || kube.now() >= (deadlineOf(latest, plan) ?? Infinity))
    return undefined;
  try {
    await runtime.stop(instance.id, Math.max(graceSeconds - hookSeconds, MIN_STOP_SECONDS), signal);
    return undefined;
  } catch (error) {
    // Our own shutdown is no fault of the container. The next agent finds the saved intent and carries on.
    signal.throwIfAborted();
    return messageOf(error);
  }
}
