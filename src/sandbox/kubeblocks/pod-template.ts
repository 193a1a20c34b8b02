import { createHash } from 'node:crypto';
import { keyOf } from '../../api/core/meta.js';
import type { Container, Pod } from '../../api/core/objects.js';
import type { Manifest } from '../../kube/client.js';
import { PREFIX } from './behaviour.js';
import { claimsOf } from './claims.js';
import type { Instance } from './instances.js';
import type { Member } from './members.js';
import { imagesOf, withRegistry } from './versions.js';
import { Agent, Annotation, Label } from './wire.js';
import { metadataOf, type Step } from './world.js';

export function podManifest(step: Step, member: Member, instance: Instance): Manifest<Pod> {
  const { name, template } = instance;
  const { cluster, behaviour, faults, agentPort } = step;
  const { spec, definition } = member;
  const resources = (template?.resources ?? spec.resources ?? {}) as Container['resources'];
  // A hash of what only a new pod can take. Images change in place.
  const revision = createHash('sha256')
    .update(JSON.stringify([spec.annotations?.[Annotation.restart], resources?.requests, resources?.limits]))
    .digest('hex')
    .slice(0, 10);

  // A simulated node goes by the annotation, and a real one by the probe.
  const seconds = Math.ceil(behaviour.podTime / 1000);
  const probe = { exec: { command: ['true'] }, initialDelaySeconds: seconds, periodSeconds: 1 };
  const images = imagesOf(step.stores, definition, spec.serviceVersion);
  const claims = step.volumeDirectory ? [...claimsOf(member, instance)] : [];
  const volumes = claims.map(([claimName, { name }]) => ({ name, persistentVolumeClaim: { claimName } }));
  const volumeMounts = volumes.map(({ name }) => ({ name, mountPath: `/${name}` }));
  const exporter = spec.disableExporter === true && definition.spec.exporter?.containerName;
  const own = definition.spec.runtime.containers.filter((container) => container.name !== exporter);
  const containers = own.map((container, index): Container => ({
    ...container,
    image: withRegistry(images[container.name] ?? container.image),
    ...(index === 0 && { resources, volumeMounts, readinessProbe: seconds > 0 ? probe : undefined }),
  }));
  if (definition.spec.lifecycleActions?.switchover) {
    const ports = [{ name: Agent.port, containerPort: agentPort }];
    containers.push({ name: Agent.container, image: 'busybox:1.36', ports });
  }

  const fault = faults.get(keyOf({ namespace: cluster.metadata.namespace, name }));
  const labels = { ...member.labels, [Label.revision]: revision };
  const annotations = {
    ...spec.annotations,
    [`${PREFIX}ready-after`]: String(behaviour.podTime),
    ...(fault && { [PREFIX + fault]: 'true' }),
  };
  return {
    metadata: { ...metadataOf(cluster, name, labels), annotations },
    spec: { containers, volumes, automountServiceAccountToken: false, terminationGracePeriodSeconds: 2 },
  };
}
