import assert from 'node:assert/strict';
import { jobStem } from '../../../src/domain/ops-request/operations/custom/task.js';

const PREFIX = '0123abcd-a-long-request-nam';

describe("The names of a Custom operation's Jobs", () => {
  it("are upstream's wherever those differ", () => {
    const steps = ['first', 'second'].map((action) => ({ component: 'main', action }));
    assert.deepEqual(
      steps.map((step) => jobStem(PREFIX, step, steps)),
      [`${PREFIX}-main-first`, `${PREFIX}-main-second`],
    );
  });

  it('differ for components and actions that are alike up to the cut', () => {
    const steps = ['postgresql-primary-a', 'postgresql-primary-b'].flatMap((component) =>
      ['migrate-schema', 'migrate-schema-check'].map((action) => ({ component, action })),
    );
    const stems = steps.map((step) => jobStem(PREFIX, step, steps));
    assert.equal(new Set(stems).size, 4);
    assert.equal(stems[0], `${PREFIX}-postgresql-primary-migrate-sc`);
    assert.ok(stems.every(({ length }) => length <= 57));
  });
});
