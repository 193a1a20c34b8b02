/** One line with no control characters, so that text from a user or a cluster cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(/\s*\n\s*/g, ' ').replace(/\p{Cc}/gu, '\uFFFD');
}
