import assert from 'node:assert/strict';
import { descriptionOf, detailsOf, summaryOf } from '../../src/api/description.js';
import type { Memo } from '../../src/api/request.js';

describe("a run's description", () => {
  const authors: [Memo, string | undefined][] = [
    [{}, undefined],
    [{ requestedBy: 'alice', isVerified: true }, 'alice'],
    [{ requestedBy: 'alice' }, 'alice (unverified)'],
    [{ requestedBy: 'operator', onBehalfOf: 'bob', isVerified: true }, 'bob via operator'],
    [{ onBehalfOf: 'bob' }, 'bob (unverified)'],
  ];
  for (const [memo, by] of authors) {
    it(`of ${JSON.stringify(memo)} is by ${by ?? 'nobody'}`, () => {
      assert.equal(descriptionOf(memo).by, by);
    });
  }

  for (const text of ['\x01', '"', '*', '😀', '\ud800']) {
    it(`has a summary that Temporal takes, with a change full of ${JSON.stringify(text)}`, () => {
      const summary = summaryOf({ title: 'Release', change: text.repeat(400) });
      assert.ok(Buffer.byteLength(JSON.stringify(summary)) <= 350, summary);
    });
  }

  it('has details in which text stays text, and no empty field', () => {
    assert.equal(
      detailsOf({ By: undefined, Reason: '[a](b)\n\n# <i>', Target: 'Pod/web' }),
      '**Reason:** \\[a\\](b) # \\<i\\>\n\n**Target:** Pod/web',
    );
  });
});
