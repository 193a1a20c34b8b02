import { z } from 'zod';

/** The verdicts that hold a request back, gravest first. Each is also the reason that the request gives. */
export const OBJECTIONS = ['CheckFailed', 'InvalidCheck', 'PrometheusUnreachable', 'CheckFailing'] as const;

/** What a request remembers of one check. Times are in milliseconds. */
export const measurementSchema = z.object({
  name: z.string(),
  generation: z.int().optional(),
  verdict: z.enum(['Passed', ...OBJECTIONS]),
  message: z.string(),
  /** In a row. */
  failures: z.int(),
  measuredAt: z.int(),
  dueAt: z.int(),
});

export type Measurement = z.infer<typeof measurementSchema>;
