import { z } from 'zod';
import { conditionFields } from '../conditions.js';
import { LIMITS } from '../core/limits.js';
import { int32, objectName } from '../crd.js';

export const decision = z.enum(['Approve', 'Reject']);

export const specSchema = z.object({
  run: objectName,
  runUID: z.string().min(1).max(64),
  runbook: objectName
    .optional()
    .describe("The run's Runbook. Without it, `by` must have the verb approve on all."),
  step: z.string().min(1).max(63),
  target: z.string().max(253).optional().describe('For a Runbook with forEach.'),
  attempt: int32.min(0).optional().describe('From 0. Each retry of the step counts one.'),
  decision,
  comment: z.string().max(LIMITS.reasonCharacters).optional(),
  by: z.string().min(1).max(400).describe('The user who creates it, as `kubectl auth whoami` names them.'),
});

export const statusSchema = z.object(conditionFields);
