import assert from 'node:assert/strict';
import { policyBindings } from '../../src/api/core/admission.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { MINUTE, timestamp } from '../../src/api/core/time.js';
import { stampChecker } from '../../src/watchers/stamps.js';

const name = 'sandglass-requested-by';
const CAME_AT = 10 * MINUTE;
const madeAt = (time: number) => ({ metadata: { name, creationTimestamp: timestamp(time) } });
const bindingOf = (spec: object = {}, time = 0) => ({
  ...madeAt(time),
  spec: { policyName: name, validationActions: ['Deny'], ...spec },
});
const SOME_NAMESPACES = { matchResources: { namespaceSelector: { matchLabels: { team: 'shop' } } } };

describe("a request's author", () => {
  for (const [what, policy, binding, isProved] of [
    ['a policy that was in force', madeAt(0), bindingOf(), true],
    ['a policy with no binding', madeAt(0), undefined, false],
    ['a binding with no policy', undefined, bindingOf(), false],
    ['a binding that only warns', madeAt(0), bindingOf({ validationActions: ['Warn'] }), false],
    ['a binding for some namespaces', madeAt(0), bindingOf(SOME_NAMESPACES), false],
    ['a binding that came with the request', madeAt(0), bindingOf({}, CAME_AT), false],
    ['a policy that came with the request', madeAt(CAME_AT), bindingOf(), false],
  ] as const) {
    it(`is ${isProved ? '' : 'not '}proved by ${what}`, async () => {
      const find = <T extends KubeObject>({ kind }: ApiResource<T>) =>
        Promise.resolve((kind === policyBindings.kind ? binding : policy) as T | undefined);
      const isStamped = stampChecker({ find, now: () => CAME_AT + MINUTE });
      assert.equal(await isStamped(timestamp(CAME_AT)), isProved);
    });
  }
});
