import { concurrently } from './concurrently.js';

// The input of selection.test.ts. No tier runs it.
describe('outer', () => {
  const test = concurrently();
  const declare = (title: string) =>
    test(title, () => {
      console.log(`started ${title}`);
      return Promise.resolve();
    });
  ['first', 'second'].forEach(declare);
  describe('inner', () => ['a.c', 'abc'].forEach(declare));
});
