import type { EventSpec, Pod } from '../../api/core/objects.js';
import { earliest, MINUTE, SECOND } from '../../api/core/time.js';
import type { Memory } from '../../api/static-pods/record.js';
import { type Condition, DEGRADED } from '../../api/static-pods/wire.js';
import { nextRecheck } from '../core/pod-cause.js';
import { findContainerStatus, hasPodEnded, isPodReady } from '../core/pod.js';
import { containerFindings, endFindings, type Finding, isStarting } from './containers.js';

/** How long pods may be unreadable before that itself is reported. */
const READ_PATIENCE_MS = MINUTE;
const FIRST_RETRY_MS = 2 * SECOND;
const MAX_MESSAGE_LENGTH = 32_000;

/** One node, and what was found when its pod was read. With neither `pod` nor `error`, it has none. */
export interface NodeStatus {
  node: string;
  podName: string;
  pod?: Pod;
  error?: string;
  nodeDownSince?: number;
  /** What the node's Ready condition says. */
  nodeMessage?: string;
  /** The kubelet's latest, for a pod that `lacksReason`. */
  warning?: string;
}

export type Health = Pick<Condition, 'status' | 'reason' | 'message'>;

export interface Assessment {
  /** `undefined` while a failed read is still being retried: the last condition then stands. */
  health?: Health;
  /** The image, if every node runs it ready. */
  settledImage?: string;
  event?: EventSpec;
  memory: Memory;
  /** When time alone will change it. */
  recheckAt?: number;
}

export function assess(nodes: NodeStatus[], before: Memory, graceMs: number, now: number): Assessment {
  const missingSince = missingOf(nodes, before, now);
  const unreadableSince = nodes.some(({ error }) => error !== undefined)
    ? (before.unreadableSince ?? now)
    : undefined;
  const memory = {
    missingSince: missingSince.size > 0 ? Object.fromEntries(missingSince) : undefined,
    unreadableSince,
    told: before.told,
  };

  const reportAt = (unreadableSince ?? Infinity) + READ_PATIENCE_MS;
  const retryAt = now + Math.min(Math.max(now - (unreadableSince ?? now), FIRST_RETRY_MS), READ_PATIENCE_MS);
  if (unreadableSince !== undefined && now < reportAt)
    return { memory, recheckAt: Math.min(retryAt, reportAt) };

  const findings = nodes.flatMap((node) => findingsOf(node, missingSince.get(node.node), graceMs));
  const times = [
    ...findings.flatMap(({ from = now }) => (from > now ? from : [])),
    ...(unreadableSince === undefined ? [] : [retryAt]),
    ...nodes.flatMap(({ pod, warning }) =>
      pod && !warning && isStarting(pod) ? nextRecheck(Date.parse(pod.metadata.creationTimestamp), now) : [],
    ),
  ];
  const isAllLost =
    nodes.length > 0 && nodes.every(({ node }) => now >= (missingSince.get(node) ?? Infinity) + graceMs);
  const event = eventOf(nodes, isAllLost);
  // During an upgrade each pod is gone for a moment, and its image with it.
  const isWhole = nodes.every(({ pod }) => pod);
  return {
    health: healthOf(findings.filter(({ from = now }) => from <= now)),
    settledImage: settledImageOf(nodes),
    event: event?.message === before.told ? undefined : event,
    memory: { ...memory, told: event?.message ?? (isWhole ? undefined : before.told) },
    recheckAt: earliest(times),
  };
}

export function degradedIn(conditions: Condition[] = []): Condition | undefined {
  return conditions.find(({ type }) => type === DEGRADED);
}

export function imageOf(pod: Pod | undefined): string | undefined {
  return pod?.spec.containers[0]?.image;
}

/** As a monitor's status lists them. */
export function nodesOf(nodes: NodeStatus[]): { name: string; image?: string; ready: boolean }[] {
  return nodes.map(({ node, pod }) => ({
    name: node,
    image: imageOf(pod),
    ready: pod !== undefined && isPodReady(pod) && !hasPodEnded(pod),
  }));
}

function missingOf(nodes: NodeStatus[], { missingSince = {} }: Memory, now: number): Map<string, number> {
  const earlier = new Map(Object.entries(missingSince));
  // A read that failed says nothing either way.
  const missing = nodes.filter(({ node, pod, error }) => !pod && (error === undefined || earlier.has(node)));
  return new Map(missing.map(({ node }) => [node, Math.min(earlier.get(node) ?? now, now)]));
}

function findingsOf(
  { node, podName, pod, error, nodeDownSince, nodeMessage, warning }: NodeStatus,
  missingSince: number | undefined,
  graceMs: number,
): Finding[] {
  const after = (since: number | undefined, line: string): Finding[] =>
    since === undefined ? [] : [{ line, isFailing: true, from: since + graceMs }];
  return [
    ...(pod ? [...containerFindings(pod), ...endFindings(pod, graceMs)] : []),
    ...(warning ? [{ line: `pod/${podName} has a warning: ${warning}`, isFailing: false }] : []),
    ...(error === undefined
      ? after(missingSince, `pods "${podName}" not found`)
      : [{ line: error, isFailing: true }]),
    ...after(nodeDownSince, `node/${node} is not ready${nodeMessage ? `: ${nodeMessage}` : ''}`),
  ];
}

function healthOf(findings: Finding[]): Health {
  if (findings.length === 0) return { status: 'False' };
  const message = findings
    .map(({ line }) => line)
    .sort()
    .join('\n')
    .slice(0, MAX_MESSAGE_LENGTH);
  return { status: findings.some(({ isFailing }) => isFailing) ? 'True' : 'False', reason: 'Error', message };
}

function imagesOf(nodes: NodeStatus[]): string[] {
  return [...new Set(nodes.flatMap(({ pod }) => imageOf(pod) ?? []))].sort();
}

function settledImageOf(nodes: NodeStatus[]): string | undefined {
  const isReady = ({ pod }: NodeStatus): boolean =>
    pod !== undefined &&
    !hasPodEnded(pod) &&
    findContainerStatus(pod, pod.spec.containers[0]?.name ?? '')?.ready === true;
  const images = imagesOf(nodes);
  return images.length === 1 && nodes.every(isReady) ? images[0] : undefined;
}

function eventOf(nodes: NodeStatus[], isAllLost: boolean): EventSpec | undefined {
  if (isAllLost)
    return { type: 'Warning', reason: 'MissingVersion', message: 'no image found for operand pod' };
  const images = imagesOf(nodes);
  const message = `multiple versions found, probably in transition: ${images.join(',')}`;
  return images.length > 1 ? { type: 'Normal', reason: 'MultipleVersions', message } : undefined;
}
