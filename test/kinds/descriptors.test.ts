import assert from 'node:assert/strict';
import { kindKeyOf } from '../../src/api/request.js';
import { DESCRIPTORS } from '../../src/kinds/index.js';
import { packageFile } from '../../src/sandbox/sandglass.js';

describe('the descriptors', () => {
  for (const { key, resource, workflow, shortNames, operator, view } of DESCRIPTORS) {
    it(`${key} loads only parts that are its own`, async () => {
      const { kind } = (await operator()).routes;
      assert.deepEqual([kindKeyOf(kind), kind.resource], [key, resource]);
      assert.ok(
        kind.workflowType in
          ((await import(packageFile(`dist/workflows/${workflow}/workflow.js`))) as object),
      );
      assert.equal((await view?.())?.kind, shortNames && kind);
    });
  }
});
