const FRONT_MATTER = /^(\s*)---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;

/** Splits a Markdown file. The header keeps its line numbers, and is null if the file has none. */
export function splitFrontMatter(text: string): { header: string | null; body: string } {
  const [whole, before = '', header = ''] = FRONT_MATTER.exec(text) ?? [];
  if (whole === undefined) return { header: null, body: text.trim() };
  return { header: `${before}\n${header}`, body: text.slice(whole.length).trim() };
}
