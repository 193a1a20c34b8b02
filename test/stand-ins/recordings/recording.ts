import { readFileSync, writeFileSync } from 'node:fs';
import type { ApiResource } from '../../../src/api/core/meta.js';
import type { ComponentSpec, ComponentStatus, Sharding } from '../../../src/api/ops-request/kubeblocks.js';

export type Upstream = 'kubeblocks' | 'kubeblocks-legacy' | 'kruise';

/** What is kept of an object. */
export interface Recorded {
  kind: string;
  name: string;
  generateName?: string;
  generation?: number;
  /** The kind and name of its controller. */
  owner?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** Of a ControllerRevision. */
  revision?: number;
  spec?: {
    componentSpecs?: ComponentSpec[];
    shardings?: Sharding[];
    /** A pod's: the names of its ports, by container. */
    ports?: Record<string, string[]>;
    /** Of a pod's first container. */
    image?: string;
    [field: string]: unknown;
  };
  status?: {
    phase?: string;
    components?: Record<string, ComponentStatus>;
    shardings?: Record<string, ComponentStatus>;
    updateRevision?: string;
    [field: string]: unknown;
  };
}

/** One served version of a CRD, with the values that its schema allows in `status.phase`. */
export type Served = ApiResource & { phases?: string[] };

export interface Recording {
  served: Served[];
  /** The objects once each step had settled, by the step's name. */
  steps: Record<string, Recorded[]>;
}

function fileOf(upstream: Upstream): URL {
  return new URL(`${upstream}.json`, import.meta.url);
}

export function readRecording(upstream: Upstream): Recording {
  return JSON.parse(readFileSync(fileOf(upstream), 'utf8')) as Recording;
}

/** One object a line, so that a diff shows which have changed. */
export function writeRecording(upstream: Upstream, { served, steps }: Recording): void {
  const list = (items: object[]) => `[\n${items.map((item) => JSON.stringify(item)).join(',\n')}\n]`;
  const entries = Object.entries(steps).map(([name, objects]) => `${JSON.stringify(name)}: ${list(objects)}`);
  writeFileSync(
    fileOf(upstream),
    `{\n"served": ${list(served)},\n"steps": {\n${entries.join(',\n')}\n}\n}\n`,
  );
}
