import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { Projects } from '../../image-namespace/projects.js';
import { Fixture } from '../../support/fixture.js';
import { record } from '../recorder.js';

async function locked(sandbox: Sandbox, name: string) {
  const projects = new Projects(new Fixture(sandbox));
  await sandbox.createNamespace(name);
  const object = await projects.available(name, name);
  await projects.report(object, { locked: true, repoCount: 2 });
  return projects.reaches(object, 'Locked');
}

await record('image-namespace', {
  locked: { play: locked, openAt: 'Locked: RegistryNamespace has been locked.' },
  deleted: {
    async play(sandbox, name) {
      const projects = new Projects(new Fixture(sandbox));
      const object = await locked(sandbox, name);
      await projects.delete(object);
      await projects.reaches(object, 'Terminating', 'DeleteRegistryNamespace failed');
      await projects.report(object, { repoCount: 0 });
      return object;
    },
  },
});
