import type { ServiceDefinition } from '@grpc/grpc-js';
import { fromJSON } from '@grpc/proto-loader';

// The part of CRI (`runtime.v1.RuntimeService`) that the agent uses. It can create, start and remove nothing.

type ContainerState = 'CONTAINER_CREATED' | 'CONTAINER_RUNNING' | 'CONTAINER_EXITED' | 'CONTAINER_UNKNOWN';

interface CriContainer {
  id: string;
  state: ContainerState;
  /** Nanoseconds since the epoch, by the node's clock. */
  createdAt: number;
  labels: Record<string, string>;
  annotations: Record<string, string>;
}

export interface CriContainerStatus extends CriContainer {
  startedAt: number;
  finishedAt: number;
  exitCode: number;
}

/** Timeouts are in seconds. */
export interface RuntimeCalls {
  Version: { request: { version: string }; response: { version: string; runtimeName: string } };
  ListContainers: {
    request: { filter: { labelSelector: Record<string, string> } | null };
    response: { containers: CriContainer[] };
  };
  ContainerStatus: { request: { containerId: string }; response: { status: CriContainerStatus | null } };
  ExecSync: {
    request: { containerId: string; cmd: string[]; timeout: number };
    response: { exitCode: number };
  };
  StopContainer: { request: { containerId: string; timeout: number }; response: object };
}

const field = (id: number, type: string): object => ({ id, type });
const list = (id: number, type: string): object => ({ id, type, rule: 'repeated' });
const stringMap = (id: number): object => ({ id, type: 'string', keyType: 'string' });

const messages: Record<string, object> = {
  VersionRequest: { version: field(1, 'string') },
  VersionResponse: { version: field(1, 'string'), runtimeName: field(2, 'string') },
  ContainerFilter: { labelSelector: stringMap(4) },
  ListContainersRequest: { filter: field(1, 'ContainerFilter') },
  ListContainersResponse: { containers: list(1, 'Container') },
  Container: {
    id: field(1, 'string'),
    state: field(6, 'ContainerState'),
    createdAt: field(7, 'int64'),
    labels: stringMap(8),
    annotations: stringMap(9),
  },
  ContainerStatusRequest: { containerId: field(1, 'string') },
  ContainerStatusResponse: { status: field(1, 'ContainerStatus') },
  ContainerStatus: {
    id: field(1, 'string'),
    state: field(3, 'ContainerState'),
    createdAt: field(4, 'int64'),
    startedAt: field(5, 'int64'),
    finishedAt: field(6, 'int64'),
    exitCode: field(7, 'int32'),
    labels: stringMap(12),
    annotations: stringMap(13),
  },
  ExecSyncRequest: { containerId: field(1, 'string'), cmd: list(2, 'string'), timeout: field(3, 'int64') },
  // Without stdout and stderr: a hook's output is the container's business, and may hold secrets.
  ExecSyncResponse: { exitCode: field(3, 'int32') },
  StopContainerRequest: { containerId: field(1, 'string'), timeout: field(2, 'int64') },
  StopContainerResponse: {},
};

const methods: (keyof RuntimeCalls)[] = [
  'Version',
  'ListContainers',
  'ContainerStatus',
  'ExecSync',
  'StopContainer',
];

const v1 = {
  ...Object.fromEntries(Object.entries(messages).map(([name, fields]) => [name, { fields }])),
  ContainerState: {
    values: { CONTAINER_CREATED: 0, CONTAINER_RUNNING: 1, CONTAINER_EXITED: 2, CONTAINER_UNKNOWN: 3 },
  },
  RuntimeService: {
    methods: Object.fromEntries(
      methods.map((name) => [name, { requestType: `${name}Request`, responseType: `${name}Response` }]),
    ),
  },
};

const descriptor = { nested: { runtime: { nested: { v1: { nested: v1 } } } } };
const definitions = fromJSON(descriptor as object, { longs: Number, enums: String, defaults: true });

export const runtimeService = definitions['runtime.v1.RuntimeService'] as unknown as ServiceDefinition<
  Record<keyof RuntimeCalls, unknown>
>;
