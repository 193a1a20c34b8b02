import { z } from 'zod';
import { conditionFields } from '../conditions.js';
import { dateTime } from '../crd.js';

export const cron = z.string().min(1).max(200).describe('Five fields, such as "0 2 * * 0".');
export const timeZone = z.string().max(64).optional().describe('Such as Europe/Berlin. Default: UTC.');

export const specSchema = z.object({
  timeZone,
  open: z
    .array(z.object({ cron, duration: z.string().max(64) }))
    .max(20)
    .optional()
    .describe('When it opens, and for how long. With none, it is open outside its freezes.'),
  freezes: z
    .array(z.object({ from: dateTime, until: dateTime, reason: z.string().max(300).optional() }))
    .max(100)
    .optional()
    .describe('It is closed during these, whatever `open` says.'),
});

export const statusSchema = z.object({
  ...conditionFields,
  nextChange: dateTime.optional().describe('When it next opens or closes.'),
});
