import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WRITE_FAULTS } from './faults.js';
import { OUTAGES } from './outages.js';
import { Progress } from './progress.js';
import { SCENARIOS } from './scenarios/index.js';
import { SHARDS } from './shards.js';

describe("the crash sweep's shards", () => {
  it('hold each fault of each scenario exactly once', () => {
    const pairs = (scenarios: string[], faults: string[]) =>
      scenarios.flatMap((scenario) => faults.map((fault) => `${scenario}/${fault}`));
    assert.deepEqual(
      SHARDS.flatMap(({ scenarios, faults }) => pairs(scenarios, faults)).sort(),
      pairs(Object.keys(SCENARIOS), [...WRITE_FAULTS, ...Object.keys(OUTAGES)]).sort(),
    );
  });

  it('are resumed from what the same code has passed, and from nothing else', () => {
    const root = mkdtempSync(join(tmpdir(), 'sandglass-test-'));
    try {
      const [folder, source] = [join(root, 'progress'), join(root, 'source')];
      const open = () => new Progress(folder, [source]);
      mkdirSync(source);
      writeFileSync(join(source, 'a.js'), 'one');
      open().add('stop/lost/2');
      // As when the sweep is killed while it notes stop/late/12.
      appendFileSync(join(folder, readdirSync(folder)[0]!), 'stop/late/1');
      assert.deepEqual([open().has('stop/lost/2'), open().has('stop/late/1')], [true, false]);
      writeFileSync(join(source, 'a.js'), 'two');
      assert.equal(open().has('stop/lost/2'), false);
    } finally {
      rmSync(root, { recursive: true });
    }
  });
});
