import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { Registry } from 'prom-client';
import { REQUESTED_BY } from '../../src/api/core/annotations.js';
import { SearchAttribute } from '../../src/api/request.js';
import { createProgram } from '../../src/cli/program.js';
import { loadCrds } from '../../src/kinds/descriptor.js';
import { DESCRIPTORS } from '../../src/kinds/index.js';
import { KINDS } from '../../src/operator/kinds.js';
import { registerMetrics } from '../../src/operator/metrics.js';
import { packageFile } from '../../src/sandbox/sandglass.js';

export interface Schema {
  type?: string | string[];
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
}

/** All that users can depend on, a fact a line. */
export async function offered(): Promise<string[]> {
  const text = readFileSync(packageFile('deploy/chart/values.schema.json'), 'utf8');
  const { definitions } = JSON.parse(text) as { definitions: Record<string, Schema> };
  const inlined = (_: string, part: { $ref?: string } | null) =>
    part?.$ref ? definitions[part.$ref.replace('#/definitions/', '')] : part;
  const values = JSON.parse(text, inlined) as Schema;
  return [
    ...ofCommand(
      createProgram(() => undefined),
      'sandglass',
    ),
    ...ofSchema(values, 'value '),
    ...(await ofCrds()),
    ...ofMetrics(),
    `annotation ${REQUESTED_BY}`,
    ...KINDS.flatMap(({ routes: { kind } }) =>
      kind.annotations.map((key) => `annotation ${key} on ${kind.resource.kind}`),
    ),
    ...Object.values(SearchAttribute).map((name) => `search attribute ${name}`),
  ];
}

function ofCommand(command: Command, path: string): string[] {
  return [
    `command ${path}`,
    ...command.options.flatMap(({ short, long, envVar }) => [
      ...[short, long].flatMap((flag) => (flag ? `flag ${path} ${flag}` : [])),
      ...(envVar ? [`variable ${path} ${envVar}`] : []),
    ]),
    ...command.commands.flatMap((child) => ofCommand(child, `${path} ${child.name()}`)),
  ];
}

/** A field that changes its type, loses a choice or becomes required loses a line. */
export function ofSchema(
  { type, enum: choices = [], required = [], properties = {}, items }: Schema,
  path: string,
): string[] {
  return [
    ...[type ?? 'any'].flat().map((each) => `${path}: ${each}`),
    ...choices.map((choice) => `${path}: may be ${String(choice)}`),
    ...(items ? ofSchema(items, `${path}[]`) : []),
    ...Object.entries(properties).flatMap(([name, schema]) => [
      ...(required.includes(name) ? [] : [`${path}.${name}: optional`]),
      ...ofSchema(schema, `${path}.${name}`),
    ]),
  ];
}

async function ofCrds(): Promise<string[]> {
  return (await loadCrds(DESCRIPTORS)).flatMap(({ metadata, spec }) =>
    (spec.versions as unknown as { name: string; schema: { openAPIV3Schema: Schema } }[]).flatMap(
      ({ name, schema }) => ofSchema(schema.openAPIV3Schema, `field ${metadata.name}/${name} `),
    ),
  );
}

function ofMetrics(): string[] {
  const registry = new Registry();
  registerMetrics(registry, KINDS, () => undefined);
  const metrics = registry.getMetricsAsArray() as unknown as {
    name: string;
    type: string;
    labelNames: string[];
  }[];
  return metrics
    .filter(({ name }) => name.startsWith('sandglass_'))
    .flatMap(({ name, type, labelNames }) => [
      `metric ${name}: ${type}`,
      ...labelNames.map((label) => `metric ${name}: label ${label}`),
    ]);
}
