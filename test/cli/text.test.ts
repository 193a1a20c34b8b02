import assert from 'node:assert/strict';
import fc from 'fast-check';
import { clip, paint, widthOf, wrap } from '../../src/cli/terminal/text.js';
import { forAll } from '../support/property.js';

describe('text in a terminal', () => {
  it('is measured in columns', () => {
    const texts = ['web', '日本語', 'e\u0301', '👩‍👩‍👧', '✅', '✔●○✖█░…'];
    assert.deepEqual(texts.map(widthOf), [3, 6, 1, 2, 2, 7]);
  });

  it('is cut to fit, with a mark', () => {
    assert.deepEqual(
      [Infinity, 5, 4, 1, 0, -1].map((columns) => clip('hello', columns)),
      ['hello', 'hello', 'hel…', '…', '', ''],
    );
    assert.equal(clip('日本語', 4), '日…');
    assert.equal(clip('привет, web-0 и всё', 10), 'привет, w…');
  });

  it('is wrapped between words, and a long word stays whole', () => {
    assert.deepEqual(wrap('run sandglass-status now\nor later', 8), [
      'run',
      'sandglass-status',
      'now or',
      'later',
    ]);
    assert.deepEqual(wrap('all on one line', Infinity), ['all on one line']);
    assert.deepEqual(wrap('no room', -1), ['no', 'room']);
  });

  it('has colour only when asked, and never from its own escapes', () => {
    const line = [{ text: 'a\x1b[31mb', tone: 'busy' as const }];
    assert.equal(paint(line, true), '\x1b[36ma\uFFFD[31mb\x1b[39m');
    assert.equal(paint(line, false), 'a\uFFFD[31mb');
    assert.deepEqual(wrap('\x1b]8;;url\x07link', 80), ['\uFFFD]8;;url\uFFFDlink']);
  });

  it('fits its columns and has no control character, whatever it is', () => {
    const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.string({ unit: 'binary-ascii' }));
    forAll(fc.tuple(text, fc.nat(20)), ([anything, columns]) => {
      const painted = paint([anything], true, columns);
      assert.ok(widthOf(painted) <= columns);
      assert.doesNotMatch(painted + wrap(anything, columns).join(''), /\p{Cc}/u);
    });
  });
});
