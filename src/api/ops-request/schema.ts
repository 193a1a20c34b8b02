import { z } from 'zod';

// The parts of an OpsRequest's spec that say what to do. KubeBlocks brings the CRD, so these only give the
// types, and check the copy that is kept in the record. Fields that we do not know pass through.

const object = z.looseObject;
const strings = z.record(z.string(), z.string());
const quantity = z.union([z.string(), z.number()]);
const componentName = z.string();
const count = z.int();

const resources = {
  requests: z.record(z.string(), quantity).optional(),
  limits: z.record(z.string(), quantity).optional(),
};

export const instanceTemplateSchema = object({
  name: z.string(),
  replicas: count.optional(),
  ordinals: object({
    discrete: z.array(count).optional(),
    ranges: z.array(object({ start: count, end: count })).optional(),
  }).optional(),
  resources: object(resources).optional(),
  volumeClaimTemplates: z.array(object({ name: z.string() })).optional(),
});

const replicaChanges = {
  replicaChanges: count.optional(),
  instances: z.array(object({ name: z.string(), replicaChanges: count })).optional(),
};

const horizontalScaling = object({
  componentName,
  shards: count.optional(),
  /** Legacy only. */
  replicas: count.optional(),
  scaleIn: object({ ...replicaChanges, onlineInstancesToOffline: z.array(z.string()).optional() }).optional(),
  scaleOut: object({
    ...replicaChanges,
    newInstances: z.array(instanceTemplateSchema).optional(),
    offlineInstancesToOnline: z.array(z.string()).optional(),
    fromBackup: object({
      name: z.string(),
      namespace: z.string().optional(),
      restorePointInTime: z.string().optional(),
      restoreEnv: z.array(object({})).optional(),
    }).optional(),
  }).optional(),
});

const service = object({
  name: z.string(),
  serviceType: z.string().optional(),
  annotations: strings.optional(),
  ports: z.array(object({ port: count, protocol: z.string().optional() })).optional(),
  roleSelector: z.string().optional(),
  podSelector: strings.optional(),
  ipFamilies: z.array(z.string()).optional(),
  ipFamilyPolicy: z.string().optional(),
});

const namedValues = z.array(object({ name: z.string(), value: z.string() }));
const keyRef = object({ name: z.string().optional(), key: z.string(), optional: z.boolean().optional() });

const backup = object({
  backupName: z.string().optional(),
  backupPolicyName: z.string().optional(),
  backupMethod: z.string().optional(),
  deletionPolicy: z.string().optional(),
  retentionPeriod: z.string().optional(),
  parentBackupName: z.string().optional(),
  parameters: namedValues.optional(),
});

const customParameter = object({
  name: z.string(),
  value: z.string().optional(),
  valueFrom: object({ configMapKeyRef: keyRef.optional(), secretKeyRef: keyRef.optional() }).optional(),
});

const configFile = object({
  key: z.string(),
  parameters: z.array(object({ key: z.string(), value: z.string().optional() })).optional(),
  fileContent: z.string().optional(),
});

const legacyOnly = {
  backupSpec: backup,
  reconfigure: object({
    componentName,
    configurations: z.array(object({ name: z.string(), keys: z.array(configFile) })),
  }),
  scriptSpec: object({
    componentName,
    script: z.array(z.string()).optional(),
    scriptFrom: object({
      configMapRef: z.array(keyRef).optional(),
      secretRef: z.array(keyRef).optional(),
    }).optional(),
    secret: object({
      name: z.string(),
      usernameKey: z.string().optional(),
      passwordKey: z.string().optional(),
    }).optional(),
    image: z.string().optional(),
    selector: object({
      matchLabels: strings.optional(),
      matchExpressions: z
        .array(object({ key: z.string(), operator: z.string(), values: z.array(z.string()).optional() }))
        .optional(),
    }).optional(),
  }),
};

export const frozenSpecSchema = z
  .object({
    restart: z.array(object({ componentName })),
    stop: z.array(object({ componentName })),
    start: z.array(object({ componentName })),
    horizontalScaling: z.array(horizontalScaling),
    verticalScaling: z.array(
      object({
        componentName,
        ...resources,
        classDefRef: object({ class: z.string(), name: z.string().optional() }).optional(),
        instances: z.array(object({ name: z.string(), ...resources })).optional(),
      }),
    ),
    volumeExpansion: z.array(
      object({
        componentName,
        volumeClaimTemplates: z.array(object({ name: z.string(), storage: quantity })),
      }),
    ),
    upgrade: object({
      clusterVersionRef: z.string().optional(),
      components: z
        .array(
          object({
            componentName,
            componentDefinitionName: z.string().optional(),
            serviceVersion: z.string().optional(),
          }),
        )
        .optional(),
    }),
    reconfigures: z.array(
      object({
        componentName,
        parameters: z.array(object({ key: z.string(), value: z.string().optional() })).optional(),
      }),
    ),
    expose: z.array(
      object({
        componentName: componentName.optional(),
        switch: z.string().optional(),
        services: z.array(service),
      }),
    ),
    switchover: z.array(
      object({
        componentName: componentName.optional(),
        componentObjectName: z.string().optional(),
        instanceName: z.string(),
        candidateName: z.string().optional(),
      }),
    ),
    backup,
    restore: object({
      backupName: z.string(),
      backupNamespace: z.string().optional(),
      restorePointInTime: z.string().optional(),
      volumeRestorePolicy: z.string().optional(),
      env: z.array(object({})).optional(),
      parameters: namedValues.optional(),
      deferPostReadyUntilClusterRunning: z.boolean().optional(),
    }),
    rebuildFrom: z.array(
      object({
        componentName,
        instances: z.array(object({ name: z.string(), targetNodeName: z.string().optional() })),
        inPlace: z.boolean().optional(),
        backupName: z.string().optional(),
        sourceBackupTargetName: z.string().optional(),
        restoreEnv: z.array(object({})).optional(),
      }),
    ),
    custom: object({
      opsDefinitionName: z.string(),
      serviceAccountName: z.string().optional(),
      components: z.array(object({ componentName, parameters: z.array(customParameter).optional() })),
    }),
    ...legacyOnly,
  })
  .partial();
