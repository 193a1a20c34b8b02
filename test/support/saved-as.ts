const windows = (text: string) => text.replaceAll('\n', '\r\n');

/** The bytes that editors and shells make of a text. */
export const SAVED_AS: Record<string, (text: string) => Buffer> = {
  'UTF-8 with a mark, as by Notepad': (text) => Buffer.from(`\uFEFF${windows(text)}`),
  'UTF-16, as by PowerShell': (text) => Buffer.from(`\uFEFF${windows(text)}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  'lines that end in CR': (text) => Buffer.from(text.replaceAll('\n', '\r')),
};
