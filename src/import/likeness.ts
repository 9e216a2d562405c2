/** One text counts as an edit of another if they have this share of their words in common. */
export const ALIKE = 0.6;

const COMPARED_CHARACTERS = 400;
/** Chinese and Japanese have no spaces, so each of their characters stands for a word. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[^\s\p{P}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu;

export function wordsIn(text: string): Set<string> {
  return new Set(text.slice(0, COMPARED_CHARACTERS).toLowerCase().match(WORD));
}

/** The likeness is the Dice coefficient, from 0 to 1, but a text that was only added to or only cut is always alike. */
export function likeness(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  if (shared === 0) return 0;
  const dice = (2 * shared) / (a.size + b.size);
  return shared === Math.min(a.size, b.size) ? Math.max(dice, ALIKE) : dice;
}

export function areAlike(a: string, b: string): boolean {
  return likeness(wordsIn(a), wordsIn(b)) >= ALIKE;
}
