import { query } from 'jsonpath-rfc9535';
import { configMaps, type EnvVar, type Pod, secrets } from '../../../../api/core/objects.js';
import type { Action, Extractor } from '../../../../api/ops-definition/wire.js';
import { Label } from '../../../../api/ops-request/wire.js';
import { plainEnv } from '../../../core/env.js';
import { replicasOf } from '../../instances.js';
import type { ObservedState } from '../../observed.js';
import { type Assignment, Blocker, extractorOf, referenceOf } from './assignment.js';

type Source = NonNullable<Extractor['env']>[number]['valueFrom'];

/** What an action is told. References stay references, so no Secret's value is ever copied. */
export async function envFor(assignment: Assignment, action: Action, pod?: Pod): Promise<EnvVar[]> {
  const { observed, target, parameters } = assignment;
  const member = pod?.metadata.labels?.[Label.component] ?? target.name;
  const workload = `${observed.clusterName}-${member}`;
  const env = plainEnv({
    KB_OPS_NAME: observed.request.metadata.name,
    KB_OPS_NAMESPACE: observed.namespace,
    KB_CLUSTER_NAME: observed.clusterName,
    KB_COMP_NAME: member,
    KB_CLUSTER_COMP_NAME: workload,
    KB_COMP_REPLICAS: String(replicasOf(target.spec)),
    KB_COMP_HEADLESS_SVC_NAME: `${workload}-headless`,
  });
  env.push(...(await componentEnv(assignment, workload)));

  for (const { name, valueFrom, optional } of extractorOf(assignment, action)?.env ?? []) {
    const found = pod && (await extract(observed, pod, valueFrom));
    if (found) env.push({ ...found, name });
    else if (!optional)
      throw new Blocker(`pod ${pod?.metadata.name ?? ''} has nothing for the variable ${name}`);
  }

  for (const parameter of parameters) {
    const { name, value = '' } = parameter;
    if (action.parameters?.length && !action.parameters.includes(name)) continue;
    const valueFrom = referenceOf(parameter);
    env.push(...(valueFrom ? [{ name, valueFrom }] : plainEnv({ [name]: value })));
  }
  return env;
}

async function componentEnv(
  { observed, target, component, info }: Assignment,
  workload: string,
): Promise<EnvVar[]> {
  if (!info) return [];
  const { accountName, serviceName } = info;
  const env = plainEnv({
    KB_COMP_SERVICE_VERSION: component?.spec.serviceVersion ?? target.spec.serviceVersion,
  });
  if (accountName) {
    const secretKeyRef = { name: `${workload}-account-${accountName}`, key: 'password' };
    env.push(...plainEnv({ KB_ACCOUNT_USERNAME: accountName }), {
      name: 'KB_ACCOUNT_PASSWORD',
      valueFrom: { secretKeyRef },
    });
  }
  const service =
    serviceName &&
    (await observed.definition(target))?.spec.services?.find(({ name }) => name === serviceName);
  if (!service) return env;
  const ports = (service.spec?.ports ?? []).map(({ name = '', port }): [string, string] => [
    `KB_COMP_SVC_PORT_${name.toUpperCase().replaceAll('-', '_')}`,
    String(port),
  ]);
  const KB_COMP_SVC_NAME = [workload, service.serviceName].filter(Boolean).join('-');
  return [...env, ...plainEnv({ KB_COMP_SVC_NAME, ...Object.fromEntries(ports) })];
}

async function extract(
  observed: ObservedState,
  pod: Pod,
  { envRef, fieldPath }: Source,
): Promise<Omit<EnvVar, 'name'> | undefined> {
  if (!envRef) return fieldOf(pod, fieldPath?.fieldPath ?? '');
  const { envName, targetContainerName } = envRef;
  const container = pod.spec.containers.find(
    ({ name }) => !targetContainerName || name === targetContainerName,
  );
  const stated = container?.env?.findLast(({ name }) => name === envName);
  // Copied as it is, it would tell of the task's own pod.
  if (stated?.valueFrom?.fieldRef) return fieldOf(pod, stated.valueFrom.fieldRef.fieldPath);
  if (stated) return stated;

  for (const { prefix = '', configMapRef, secretRef } of container?.envFrom?.toReversed() ?? []) {
    const selector = { name: (secretRef ?? configMapRef)?.name ?? '', key: envName.slice(prefix.length) };
    const source =
      envName.startsWith(prefix) && (await observed.find(secretRef ? secrets : configMaps, selector.name));
    if (source && Object.hasOwn(source.data ?? {}, selector.key))
      return { valueFrom: secretRef ? { secretKeyRef: selector } : { configMapKeyRef: selector } };
  }
  return undefined;
}

function fieldOf(pod: Pod, path: string): Omit<EnvVar, 'name'> | undefined {
  const values = matchesOf(pod, path).map((value) =>
    typeof value === 'string' ? value : JSON.stringify(value),
  );
  return values.length > 0 ? plainEnv({ value: values.join(' ') })[0] : undefined;
}

/** kubectl's JSONPath needs no `$`, and takes names such as `kubeblocks\.io/role` after a dot. */
export function standardPath(path: string): string {
  const rooted = path
    .trim()
    .replace(/^\{|\}$/g, '')
    .replace(/^\$?\.?/, '.');
  const standard = rooted.replace(/\[[^\]]*\]?|\.((?:\\\.|[^.[*])+)/g, (whole, name?: string) =>
    name === undefined ? whole : `[${JSON.stringify(name.replaceAll('\\.', '.'))}]`,
  );
  return `$${standard}`;
}

function matchesOf(pod: Pod, path: string): unknown[] {
  try {
    return query(pod as unknown as Parameters<typeof query>[0], standardPath(path));
  } catch {
    throw new Blocker(`fieldPath "${path}" is no JSONPath`);
  }
}
