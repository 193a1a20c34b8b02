import type { Dialect } from '../resources.js';
import { LONG_LIVED } from './long-lived.js';
import { CURRENT_OPERATIONS, OPERATIONS_OF_BOTH_DIALECTS } from './operations.js';
import type { Recipes } from './recipe.js';
import { RELEASES } from './releases.js';
import { RESTARTS } from './restarts.js';

export const RECIPES: Record<Dialect, Recipes> = {
  current: { ...RELEASES, ...RESTARTS, ...OPERATIONS_OF_BOTH_DIALECTS, ...CURRENT_OPERATIONS, ...LONG_LIVED },
  legacy: OPERATIONS_OF_BOTH_DIALECTS,
};
