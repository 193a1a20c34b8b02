import type { Reader } from '../api/core/change.js';
import { ignoring } from './errors.js';

/** Without its CRD, a kind has no objects. */
export function lenientReader(reader: Reader): Reader {
  return {
    find: (resource, ref) => ignoring(reader.find(resource, ref), 'ResourceAbsent'),
    list: async (resource, selection) =>
      (await ignoring(reader.list(resource, selection), 'ResourceAbsent')) ?? [],
  };
}
