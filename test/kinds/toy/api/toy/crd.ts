import { z } from 'zod';
import { defineCrd } from '../crd.js';
import { toys } from './wire.js';

export const toyCrd = defineCrd({
  resource: toys,
  description: 'Plays a sound once.',
  spec: z.object({ sound: z.string() }),
  isSpecRequired: true,
  status: z.object({ played: z.string().optional() }),
  columns: [],
});
