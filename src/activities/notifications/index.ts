import type { Logger } from 'pino';
import { annotate } from '../../api/core/change.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { Page, Receipt, Receiver } from '../../api/notifications/delivery.js';
import type { Answer, Message, Parcel } from '../../api/notifications/message.js';
import { readOutbox } from '../../api/notifications/outbox.js';
import { OUTBOX } from '../../api/notifications/wire.js';
import { kindKeyOf, type RequestKind, type RequestRef } from '../../api/request.js';
import { applyChanges } from '../../kube/changes.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring, messageOf, retryOnConflict } from '../../kube/errors.js';
import { plainFailure } from '../engine/failure.js';
import { addressOf, send } from './send.js';

export interface DeliveryDependencies {
  kube: KubeClient;
  log: Logger;
  receivers: () => Receiver[];
  kinds: RequestKind[];
  /** What requests act on. */
  targets: ApiResource[];
  clusterId: string;
  timelineOf: (message: Message) => string | undefined;
  onResult: (receiver: string, result: 'sent' | 'failed' | 'dropped', count: number) => void;
}

export interface DeliveryActivities {
  /** Fails with its answer unless that is `sent`, so that the try is red. Resolves to none if there was no need. */
  sendNotification: (receiver: string, parcel: Parcel, goneAt?: string) => Promise<Answer | undefined>;
  acknowledgeNotifications: (receiver: string, receipts: Receipt[]) => Promise<void>;
  findGoneTargets: (pages: Page[]) => Promise<Page[]>;
}

export function deliveryActivities(dependencies: DeliveryDependencies): DeliveryActivities {
  const { kube, log, kinds, targets, onResult } = dependencies;
  const kindOf = (request: RequestRef): RequestKind | undefined =>
    kinds.find((kind) => kindKeyOf(kind) === kindKeyOf(request));
  /** What cannot be read counts as there. */
  const exists = async (
    resource: ApiResource | undefined,
    ref: Parameters<KubeClient['find']>[1],
  ): Promise<boolean> =>
    !resource || Boolean(await ignoring(kube.find(resource, ref), 'ResourceAbsent').catch(() => true));

  async function call(
    name: string,
    parcel: Parcel,
    goneAt: string | undefined,
  ): Promise<Answer & { goneAt?: string }> {
    const receiver = dependencies.receivers().find((each) => each.name === name);
    // Another replica may already have a newer file.
    if (!receiver) return { result: 'failed', problem: 'it is not in --notifications-file' };
    const address = await addressOf(receiver);
    if (address === goneAt)
      return { result: 'refused', problem: 'its address is gone for good, and has not been changed since' };
    const answer = await send(receiver, parcel, dependencies);
    return answer.result === 'refused' && answer.isGone ? { ...answer, goneAt: address } : answer;
  }

  async function acknowledge(receiver: string, request: RequestRef, numbers: number[]): Promise<void> {
    const resource = kindOf(request)?.resource;
    const object: KubeObject | undefined = resource && (await kube.find(resource, request));
    const outbox = object && readOutbox(object);
    if (!resource || !outbox) return;
    const unsent = outbox.unsent
      .map(({ news, to }) => ({
        news,
        to: numbers.includes(news.number) ? to.filter((name) => name !== receiver) : to,
      }))
      .filter(({ to }) => to.length > 0);
    await applyChanges(kube, annotate(resource, object, { [OUTBOX]: JSON.stringify({ ...outbox, unsent }) }));
  }

  return {
    async sendNotification(receiver, parcel, goneAt) {
      // A request that is deleted may have had no last word.
      const stalled = parcel.is === 'message' && parcel.message.event === 'stalled' && parcel.message;
      if (stalled && !parcel.isPast && !(await exists(kindOf(stalled.request)?.resource, stalled.request)))
        return undefined;
      const answer = await call(receiver, parcel, goneAt);
      const count =
        parcel.is === 'summary' ? Object.values(parcel.counts).reduce((sum, each) => sum + each) : 1;
      onResult(receiver, answer.result === 'sent' ? 'sent' : 'failed', answer.result === 'sent' ? count : 1);
      if (answer.result === 'sent') return answer;
      log.warn({ receiver }, `cannot notify: ${answer.problem}`);
      throw plainFailure({
        message: answer.problem,
        type: 'NotDelivered',
        details: [answer],
        category: 'BENIGN',
        nonRetryable: false,
      });
    },

    async acknowledgeNotifications(receiver, receipts) {
      onResult(receiver, 'dropped', receipts.filter(({ isDropped }) => isDropped).length);
      const requests = new Map(receipts.map(({ request }) => [request.uid, request]));
      const each = [...requests.values()].map(async (request) => {
        const numbers = receipts
          .filter((receipt) => receipt.request.uid === request.uid)
          .map(({ number }) => number);
        await retryOnConflict(() => acknowledge(receiver, request, numbers)).catch((error: unknown) =>
          log.warn({ receiver, ...request }, `cannot note a notification as done: ${messageOf(error)}`),
        );
      });
      await Promise.all(each);
    },

    async findGoneTargets(pages) {
      const areThere = pages.map(async ({ request, target, hasFailed = false }) => {
        const [kind, name = ''] = target.split('/');
        const candidates = targets.filter((resource) => resource.kind === kind);
        const found = await Promise.all(
          candidates.map((resource) => exists(resource, { namespace: request.namespace, name })),
        );
        const own = kindOf(request);
        return (
          (found.length === 0 || found.includes(true)) &&
          ((hasFailed && !own?.isLongLived) || (await exists(own?.resource, request)))
        );
      });
      const results = await Promise.all(areThere);
      return pages.filter((_, index) => !results[index]);
    },
  };
}
