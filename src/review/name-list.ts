import { fenced, oneLine } from '../core/text.ts';

export const NAMES_SHOWN = 200;
const NAME_CHARACTERS = 300;

/** File names for a prompt. They are the author's text, so they go into a fenced block, one a line. Empty for none. */
export function nameList(names: readonly string[]): string {
  const lines = names.slice(0, NAMES_SHOWN).map((name) => oneLine(name, NAME_CHARACTERS));
  if (names.length > NAMES_SHOWN) lines.push(`and ${names.length - NAMES_SHOWN} more`);
  return lines.length > 0 ? fenced(lines.join('\n')) : '';
}
