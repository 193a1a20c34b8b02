import { clusterScoped, type KubeObject } from '../core/meta.js';
import type { Container, Pod } from '../core/objects.js';

/** Chooses the pods that an action is for, and what it is told about each. */
export interface Extractor {
  name: string;
  podSelector: { role?: string; multiPodSelectionPolicy?: string };
  env?: {
    name: string;
    optional?: boolean;
    valueFrom: {
      envRef?: { envName: string; targetContainerName?: string };
      fieldPath?: { fieldPath: string };
    };
  }[];
  volumeMounts?: Container['volumeMounts'];
}

export interface Action {
  name: string;
  failurePolicy?: string;
  /** Those of the request's parameters that it is given. Default: all. */
  parameters?: string[];
  workload?: {
    type: 'Job' | 'Pod';
    podInfoExtractorName?: string;
    backoffLimit?: number;
    podSpec: Pod['spec'];
  };
  exec?: { podInfoExtractorName: string; backoffLimit?: number; command: string[]; containerName?: string };
  resourceModifier?: object;
}

export interface ComponentInfo {
  componentDefinitionName: string;
  accountName?: string;
  serviceName?: string;
  imageMappings?: { serviceVersions: string[]; images: Record<string, string> }[];
}

/** What a Custom OpsRequest does. */
export interface OpsDefinition extends KubeObject {
  spec: {
    actions: Action[];
    componentInfos?: ComponentInfo[];
    parametersSchema?: { openAPIV3Schema?: Record<string, unknown> };
    podInfoExtractors?: Extractor[];
    preConditions?: { rule?: { expression: string; message: string } }[];
  };
  status?: { observedGeneration?: number; phase?: 'Available' | 'Unavailable'; message?: string };
}

export const opsDefinitions = clusterScoped<OpsDefinition>(
  'operations.kubeblocks.io/v1alpha1',
  'OpsDefinition',
);

export const DEFINITION_FINALIZER = 'opsdefinition.kubeblocks.io/finalizer';
