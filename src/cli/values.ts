import { isIP } from 'node:net';
import { type Amount, parsePortion } from '../api/core/amount.js';
import { isImage } from '../api/core/image.js';
import { matchChoice } from '../api/core/annotations.js';
import { LIMITS } from '../api/core/limits.js';
import { isObjectName } from '../api/core/names.js';
import { compareQuantities, LEAST_SIZE } from '../api/core/quantity.js';
import { ROUTE_KINDS } from '../api/gateway.js';
import { idleBatch } from '../domain/batch-release/growth.js';
import { invalid, matching } from './options.js';

// Values that would otherwise fail only once they have reached a pod.

/** From here on, a number of CPUs is more likely to have lost its `m`. */
const DOUBTFUL_CPUS = 100;

export function image(text: string): string {
  return isImage(text)
    ? text
    : invalid('Expected an image, such as shop:2 or registry.example/shop@sha256:….');
}

/** `CONTAINER=IMAGE`, or only the image. */
export function containerImage(text: string): string {
  image(text.slice(text.indexOf('=') + 1));
  return text;
}

export function batches(text: string): Amount[] {
  const entries = text.trim().replace(/,$/, '').split(',');
  if (entries.length > LIMITS.batches) invalid(`Expected at most ${LIMITS.batches} batches.`);
  const amounts = entries.map(
    (entry) =>
      parsePortion(entry) ??
      invalid(
        `${JSON.stringify(entry)} is no batch; expected numbers of pods or percentages, such as 1,50%,100%.`,
      ),
  );
  const idle = idleBatch(amounts);
  return idle
    ? invalid(`Its batch ${idle.index + 1} is "${amounts[idle.index] ?? ''}"; expected ${idle.expected}.`)
    : amounts;
}

export function weights(text: string): number[] {
  return text
    .trim()
    .replace(/,$/, '')
    .split(',')
    .map((entry) => {
      const weight = Number(/^(\d{1,3})%?$/.exec(entry.trim())?.[1]);
      return weight <= 100 ? weight : invalid('Expected percentages from 0 to 100, such as 0,10,50.');
    });
}

/** `[KIND/]NAME`, as `Kind/name`. */
export function route(text: string): string {
  const slash = text.indexOf('/');
  const kind = slash < 0 ? 'HTTPRoute' : matchChoice(ROUTE_KINDS, text.slice(0, slash));
  return kind
    ? `${kind}/${objectName(text.slice(slash + 1))}`
    : invalid('Expected NAME, httproute/NAME or grpcroute/NAME.');
}

export function somePods(text: string): Amount {
  const amount = parsePortion(text);
  return amount && amount !== '0%'
    ? amount
    : invalid('Expected a number from 1, or a percentage from 1% to 100%.');
}

export function replicas(text: string): number {
  const isValid = /^\d+$/.test(text.trim()) && Number(text) <= LIMITS.replicas;
  return isValid ? Number(text) : invalid(`Expected a whole number, up to ${LIMITS.replicas}.`);
}

/** Kubernetes reads `128` as bytes, and `128m` as thousandths of one. */
export function size(text: string): string {
  return compareQuantities(text, LEAST_SIZE) >= 0
    ? text
    : invalid(`Expected a size from ${LEAST_SIZE}, with its unit, such as 512Mi or 20Gi.`);
}

export function cpu(text: string): string {
  if (!/^[\d.]+m?$/.test(text) || compareQuantities(text, '1m') < 0)
    invalid('Expected CPUs or thousandths of one, such as 2, 0.5 or 500m.');
  return Number(text) >= DOUBTFUL_CPUS
    ? invalid(`Expected ${text}m, or ${Number(text) * 1000}m if you do mean ${text} whole CPUs.`)
    : text;
}

export function objectName(text: string): string {
  return isObjectName(text)
    ? text
    : invalid('Expected a name of up to 253 lower-case letters, digits, dots and dashes.');
}

/** `NAME=VALUE`. The value is text, commas and all, until its Runbook gives it a type. */
export function parameter(text: string, earlier: [string, string][] = []): [string, string][] {
  const name = text.slice(0, Math.max(text.indexOf('='), 0));
  if (!name) invalid('Expected NAME=VALUE, such as version=17.5.');
  if (earlier.some(([other]) => other === name)) invalid(`Expected ${name} only once.`);
  return [...earlier, [name, text.slice(name.length + 1)]];
}

export const version = matching(/^\w[\w.+-]{0,252}$/, 'Expected a version, such as 8.4.2.');

export function host(text: string): string {
  return isIP(text) || /^[\w.-]{1,254}$/.test(text)
    ? text
    : invalid('Expected host names or IP addresses, with no scheme or port.');
}
