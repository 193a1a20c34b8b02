import type { Toy } from '../../api/toy/wire.js';
import { toy } from '../../domain/toy/lifecycle.js';
import type { KindView } from './view.js';

export const toyView: KindView<Toy> = {
  kind: toy,
  details: ({ status }) => ({ rows: [], notes: [{ label: 'Heard', text: status?.played ?? 'nothing' }] }),
};
