import {
  type ComponentDefinition,
  componentDefinitions,
  componentVersions,
} from '../../../src/api/ops-request/kubeblocks.js';
import { uniqueName } from '../../support/fixture.js';
import type { OpsFixture } from '../fixture/fixture.js';

const exporter = 'busybox:1.35';
const RELEASES = {
  '1.36.0': { app: 'busybox:1.36', exporter },
  '1.37.0': { app: 'busybox:1.37', exporter },
  '1.98.0': { app: 'busybox:1.37' },
  '1.99.0': { app: 'busybox:missing', exporter },
};

/** A definition like `plain`, with an exporter. */
export async function monitoredDefinition({ kube }: OpsFixture): Promise<string> {
  const name = uniqueName('monitored');
  const { spec } = await kube.get(componentDefinitions, { name: 'plain' });
  const annotations = { 'kubeblocks.io/crd-api-version': componentDefinitions.apiVersion };
  const containers = [...spec.runtime.containers, { name: 'exporter', image: exporter }];
  const monitored: ComponentDefinition['spec'] = {
    ...spec,
    runtime: { ...spec.runtime, containers },
    exporter: { containerName: 'exporter' },
  };
  await kube.create(componentDefinitions, { metadata: { name, annotations }, spec: monitored });
  const releases = Object.entries(RELEASES).map(([version, images]) => ({
    name: version,
    serviceVersion: version,
    images,
  }));
  await kube.create(componentVersions, {
    metadata: { name, annotations, labels: { [name]: name } },
    spec: {
      compatibilityRules: [{ compDefs: [name], releases: releases.map((each) => each.name) }],
      releases,
    },
  });
  return name;
}
