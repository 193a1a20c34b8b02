import assert from 'node:assert/strict';
import type { Pod } from '../../../src/api/core/objects.js';
import { HOUR, SECOND, timestamp } from '../../../src/api/core/time.js';
import {
  awaitNewsOfOutage,
  type Clock,
  deadlineOf,
  noteLapses,
  noteProgress,
  noteReadiness,
} from '../../../src/domain/batch-release/clock.js';
import { NO_CONTROLS } from '../../../src/domain/batch-release/controls.js';

describe("a batch's deadline, after a restart of the operator", () => {
  function deadlineAfterRestartAt(restart: number, batchDeadline: number) {
    const [clock, controls] = [
      { batch: 0, unreadySince: 0 },
      { ...NO_CONTROLS, batchDeadline },
    ];
    awaitNewsOfOutage(clock, controls, restart);
    return deadlineOf(clock, controls);
  }

  it('stays where it was while it is still far off', () => {
    assert.equal(deadlineAfterRestartAt(HOUR / 2, HOUR), HOUR);
  });

  it('leaves time to hear of an outage when it is near or has just passed', () => {
    assert.equal(deadlineAfterRestartAt(HOUR + 5 * SECOND, HOUR), HOUR + 35 * SECOND);
    assert.equal(deadlineAfterRestartAt(4 * SECOND, 6 * SECOND), 10 * SECOND);
  });
});

describe("a batch's deadline of 30, with 2 pods", () => {
  const rows: [
    title: string,
    countsFromProgress: boolean,
    looks: [at: number, available: number][],
    deadline: number,
  ][] = [
    [
      'counts from its start',
      false,
      [
        [0, 0],
        [20, 1],
      ],
      30,
    ],
    [
      'counts from the last progress by default',
      true,
      [
        [0, 0],
        [20, 1],
      ],
      50,
    ],
    [
      'takes no pod that is back for progress',
      true,
      [
        [0, 0],
        [5, 1],
        [10, 0],
        [20, 1],
      ],
      35,
    ],
    [
      'is whole at the first lapse',
      false,
      [
        [0, 0],
        [25, 2],
        [40, 1],
      ],
      70,
    ],
    [
      'adds up the lapses',
      false,
      [
        [0, 0],
        [2, 2],
        [10, 0],
        [20, 2],
        [28, 0],
        [38, 2],
        [46, 0],
      ],
      56,
    ],
  ];
  for (const [title, countsFromProgress, looks, deadline] of rows) {
    it(title, () => {
      const clock: Clock = { batch: 0 };
      for (const [at, available] of looks) {
        noteProgress(clock, available, available === 2 || countsFromProgress);
        noteReadiness(clock, available === 2, at);
      }
      assert.equal(deadlineOf(clock, { ...NO_CONTROLS, batchDeadline: 30 }), deadline);
    });
  }
});

describe("a batch's soak", () => {
  it('counts from when its last pod turned ready, even if that was in the middle of a look', () => {
    const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: timestamp(13_000) }];
    const pods = [{ metadata: {}, status: { conditions } } as Pod];
    const clock = { batch: 0, readySince: 12_980 };
    for (const readAt of [13_050, 15_000]) {
      noteLapses(clock, pods, 1, readAt);
      assert.equal(clock.readySince, 13_000);
    }
  });
});
