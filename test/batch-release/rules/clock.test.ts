import assert from 'node:assert/strict';
import type { Pod } from '../../../src/api/core/objects.js';
import { HOUR, MINUTE, SECOND, timestamp } from '../../../src/api/core/time.js';
import {
  type Clock,
  deadlineOf,
  discountOutages,
  noteLapses,
  noteProgress,
  noteReadiness,
} from '../../../src/domain/batch-release/clock.js';
import { NO_CONTROLS } from '../../../src/domain/batch-release/controls.js';

describe('a clock that began at 0, seen at 1h', () => {
  const now = HOUR;
  const rows: [
    title: string,
    given: { length: number; outageEndedAt?: number; lateMs?: number; isFirst?: boolean; isOver?: boolean },
    since: number,
  ][] = [
    ['goes on with no outage', { length: 2 * HOUR }, 0],
    ['counts from the end of an outage', { length: 2 * HOUR, outageEndedAt: HOUR / 2 }, HOUR / 2],
    ['stays over once that was seen', { length: MINUTE, outageEndedAt: HOUR / 2, isOver: true }, 0],
    ['is left alone if it has no length', { length: 0, outageEndedAt: HOUR / 2 }, 0],
    ['goes on after a delay as short as a restart', { length: HOUR, lateMs: 29 * SECOND }, 0],
    ['starts again after a longer one', { length: HOUR, lateMs: 30 * SECOND }, now],
    ['starts again after a delay of a fifth of its length', { length: MINUTE, lateMs: 12 * SECOND }, now],
    ['goes on after a busy moment, however short it is', { length: SECOND, lateMs: SECOND }, 0],
    ['outlives its run', { length: 2 * HOUR, isFirst: true }, 0],
    ['starts again if it ran out with no run', { length: MINUTE, isFirst: true }, now],
    ['is over if it was shortened to less than it has run', { length: MINUTE }, 0],
  ];
  for (const [title, { length, outageEndedAt = -1, lateMs = 0, isFirst = false, isOver }, since] of rows) {
    it(title, async () => {
      const clock = { batch: 0, unreadySince: 0, readySince: 0, missed: isOver, soaked: isOver };
      await discountOutages(clock, {
        controls: { ...NO_CONTROLS, batchDeadline: length, soaks: [length] },
        watchingSince: (toleranceMs) => Promise.resolve(lateMs >= toleranceMs ? now : outageEndedAt),
        isFirst,
        now,
      });
      assert.deepEqual([clock.unreadySince, clock.readySince], [since, since]);
    });
  }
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
