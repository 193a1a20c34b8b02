import type { StaticPodOperator } from '../../api/static-pods/wire.js';
import type { OpenShiftTarget } from '../../domain/static-pods/kinds.js';
import { checkMonitor } from '../../domain/static-pods/steps/monitor.js';
import { checkOpenShift } from '../../domain/static-pods/steps/openshift.js';
import type { Steps } from '../engine/context.js';
import { defineStep } from '../engine/step.js';
import { monitorModel, openShiftModel } from './model.js';

export const staticPodMonitorSteps = { check: defineStep(monitorModel, checkMonitor) };

export type StaticPodSteps = typeof staticPodMonitorSteps;

export function openShiftSteps(target: OpenShiftTarget): Steps<StaticPodOperator> {
  return { check: defineStep(openShiftModel(target), checkOpenShift) };
}
