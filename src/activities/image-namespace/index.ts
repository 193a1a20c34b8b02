import type { ImageNamespaceResult } from '../../domain/image-namespace/lifecycle.js';
import { type Context, eventsOf } from '../../domain/image-namespace/steps/context.js';
import { finalize, remove } from '../../domain/image-namespace/steps/deletion.js';
import { awaitRegistry, check, create } from '../../domain/image-namespace/steps/upkeep.js';
import { servesFinalize } from '../../kube/discovery.js';
import { asItIs, type Model } from '../engine/model.js';
import { defineStep } from '../engine/step.js';
import { openRegistry } from './registry.js';

const model: Model<Context, ImageNamespaceResult> = {
  ...asItIs(),
  observe: (object, _, { kube, resource }) => ({
    registry: () => openRegistry(kube, object),
    isAggregated: () => servesFinalize(kube, resource),
  }),
  eventsOf,
};

export const imageNamespaceSteps = {
  check: defineStep(model, check),
  create: defineStep({ ...model, recover: awaitRegistry }, (step) => create(step)),
  remove: defineStep(model, remove),
  finalize: defineStep(model, finalize),
};

export type ImageNamespaceSteps = typeof imageNamespaceSteps;
