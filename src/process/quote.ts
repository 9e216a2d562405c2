/** Between single quotes, a shell gives no character a meaning. */
export function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
