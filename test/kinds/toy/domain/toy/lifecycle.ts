import type { RequestKind } from '../../api/request.js';
import { type Toy, toys } from '../../api/toy/wire.js';

export const toy: RequestKind<Toy> = {
  resource: toys,
  workflowType: 'toy',
  annotations: [],
  hasWork: ({ status }) => !status?.played,
  targetOf: ({ metadata }) => `Toy/${metadata.name}`,
  summarise: ({ spec, status }) => ({
    title: `Play ${spec.sound}`,
    ...(status?.played ? { phase: 'Played', outcome: 'Succeeded' } : { phase: 'Pending' }),
  }),
};
