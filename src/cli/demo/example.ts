import type { KubeObject } from '../../api/core/meta.js';
import { pods } from '../../api/core/objects.js';
import type { EventName } from '../../api/notifications/message.js';
import type { RequestKind } from '../../api/request.js';
import { isPodLive, isPodReady } from '../../domain/core/pod.js';
import type { KubeClient } from '../../kube/client.js';

/** What an example has to work with, in a namespace that it shares with the others of its kind. */
export interface Stage {
  kube: KubeClient;
  namespace: string;
  /** Applies a file of `examples/`, and returns its last object. */
  apply(file: string): Promise<KubeObject>;
  until<T>(description: string, probe: () => Promise<T | false | undefined>): Promise<T>;
  /** Waits for the message that the receiver `team-chat` gets of a request, and shows it. */
  hear(event: EventName, request: string): Promise<void>;
  /** Tells of something that is done with no file. */
  say(sentence: string): void;
  /** Says a claim if it holds, and fails the example if it does not. */
  expect(claim: string, holds: boolean): void;
}

export interface Example {
  title: string;
  /** Rejects unless the example ends as it should. */
  run(stage: Stage): Promise<void>;
}

export function allPodsOn(stage: Stage, app: string, count: number, image: string): Promise<boolean> {
  return stage.until(`${count} ready pods on ${image}`, async () => {
    const live = (await stage.kube.list(pods, { namespace: stage.namespace, labels: { app } })).filter(
      isPodLive,
    );
    return (
      live.length === count && live.every((pod) => isPodReady(pod) && pod.spec.containers[0]?.image === image)
    );
  });
}

/** The request, once it has no more work. */
export function endOf<T extends KubeObject>(
  stage: Stage,
  kind: RequestKind<T>,
  { metadata }: KubeObject,
): Promise<T> {
  return stage.until(`request ${metadata.name} to end`, async () => {
    const request = await stage.kube.get(kind.resource, metadata);
    return !kind.hasWork(request) && request;
  });
}
