import assert from 'node:assert/strict';
import { registryNamespaces } from '../../../src/api/image-namespace/wire.js';
import { opsDefinitions } from '../../../src/api/ops-definition/wire.js';
import { Projects } from '../../image-namespace/projects.js';
import { job } from '../../ops-request/scenarios/custom.js';
import { CRASHING, createMonitor, StaticPod } from '../../static-pods/fixture.js';
import { Fixture } from '../../support/fixture.js';
import { persistently, reaches, remove, type Scenario } from '../scenario.js';

export const LONG_LIVED: Record<string, Scenario> = {
  'image-namespace': {
    prepare(fixture, story) {
      const projects = new Projects(fixture);
      return Promise.resolve({
        async run() {
          const object = await projects.create(story.name, 'default');
          await reaches(story, object, 'Available');
          await persistently(() => projects.report(object, { locked: true }));
          await reaches(story, object, 'Locked');
          await remove(fixture, story, object.metadata);
        },
        check: () =>
          assert.deepEqual(
            story.of(registryNamespaces).map(({ isGone }) => isGone),
            [true],
          ),
      });
    },
  },

  'ops-definition': {
    prepare: (fixture, story) =>
      Promise.resolve({
        async run() {
          const manifest = { metadata: { name: story.name }, spec: { actions: [job('once')] } };
          const created = await fixture.sandbox.kube.create(opsDefinitions, manifest);
          await reaches(story, created, 'Available');
          await remove(fixture, story, created.metadata);
        },
      }),
  },

  'static-pods': {
    async prepare(fixture, story) {
      // A fixture of its own, since it clears what it made while other trials run.
      const own = new Fixture(fixture.sandbox, fixture.namespace);
      const pod = await StaticPod.create(own, story.name, { a: {} });
      return {
        async run() {
          const { created } = await createMonitor(own, story.name);
          await reaches(story, created, 'Healthy');
          await persistently(() => pod.put('a', { state: CRASHING }));
          await reaches(story, created, 'Degraded');
          await persistently(() => pod.put('a'));
          await reaches(story, created, 'Healthy');
          await remove(fixture, story, created.metadata);
          await persistently(() => own.clear());
        },
      };
    },
  },
};
