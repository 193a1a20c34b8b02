import type { Reader } from '../../api/core/change.js';
import { configMaps, type EnvVar, type KeyValues, type Pod, secrets } from '../../api/core/objects.js';

/** The kubelet expands `$(NAME)` in values, commands and arguments. This text comes out of that unchanged. */
export function verbatim(text: string): string {
  return text.split('$').join('$$');
}

export function plainEnv(values: Record<string, string | undefined>): EnvVar[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : { name, value: verbatim(value) },
  );
}

/** What a reference to a ConfigMap or a Secret stands for. A Secret's value must never leave the step. */
export async function readReference(
  reader: Reader,
  namespace: string,
  { configMapKeyRef, secretKeyRef }: NonNullable<EnvVar['valueFrom']>,
): Promise<string | undefined> {
  const { name = '', key = '' } = secretKeyRef ?? configMapKeyRef ?? {};
  const data = (await reader.find(secretKeyRef ? secrets : configMaps, { namespace, name }))?.data ?? {};
  const value = Object.hasOwn(data, key) ? data[key] : undefined;
  return value !== undefined && secretKeyRef ? decode(value) : value;
}

/** Takes out of `text` the value of every Secret that the pod is given. */
export async function withoutSecrets(reader: Reader, { metadata, spec }: Pod, text: string): Promise<string> {
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  const names = [
    ...containers.flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom?.secretKeyRef?.name)),
    ...containers.flatMap(({ envFrom = [] }) => envFrom.map(({ secretRef }) => secretRef?.name)),
    ...(spec.volumes ?? []).flatMap(({ secret, projected }) => [
      secret?.secretName,
      ...(projected?.sources ?? []).map((source) => source.secret?.name),
    ]),
  ].filter((name) => name !== undefined);
  const given: (KeyValues | undefined)[] = await Promise.all(
    [...new Set(names)].map((name) => reader.find(secrets, { namespace: metadata.namespace, name })),
  );
  return given
    .flatMap((secret) => Object.values(secret?.data ?? {}))
    .flatMap((encoded) => [encoded, ...decode(encoded).split('\n')])
    .map((value) => value.trim())
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.split(value).join('***'), text);
}

function decode(base64: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)));
}
