const MAX_IMAGE_NAME_LENGTH = 255;
const REGISTRY = /^(?:[a-z\d][a-z\d.-]*|\[[\da-f:]+\])(?::\d+)?$/i;
const PATH_PART = /^[a-z\d]+(?:(?:\.|__?|-+)[a-z\d]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^[a-z\d]+:[\da-f]{32,128}$/;

/** `[REGISTRY/]PATH[:TAG][@DIGEST]`, as a container runtime reads it. */
export function isImage(text: string): boolean {
  const [tagged = '', ...digests] = text.split('@');
  const colon = tagged.indexOf(':', tagged.lastIndexOf('/'));
  const name = colon < 0 ? tagged : tagged.slice(0, colon);
  const [first = '', ...rest] = name.split('/');
  const path = rest.length > 0 && REGISTRY.test(first) ? rest : [first, ...rest];
  return (
    name.length <= MAX_IMAGE_NAME_LENGTH &&
    path.every((part) => PATH_PART.test(part)) &&
    (colon < 0 || TAG.test(tagged.slice(colon + 1))) &&
    (digests.length === 0 || DIGEST.test(digests.join('@')))
  );
}
