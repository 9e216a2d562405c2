const segmenter = new Intl.Segmenter('en', { granularity: 'grapheme' });

/** V8 copies the whole input for each segment, so a long text is read through a short window. */
const WINDOW = 256;

/** Characters as a reader counts them: a Hangul syllable, a flag or a family emoji is one, however it is encoded. */
export function countCharacters(text: string): number {
  let characters = 0;
  for (let start = 0; start < text.length; ) {
    // The last character in the window may go on past it, so the next window begins there.
    const whole = [...segmenter.segment(windowAt(text, start, WINDOW))].slice(0, -1);
    characters += Math.max(whole.length, 1);
    start += whole.reduce((length, { segment }) => length + segment.length, 0) || firstLength(text, start);
  }
  return characters;
}

/** The length of one character that fills the window or ends the text. */
function firstLength(text: string, start: number): number {
  for (let size = WINDOW; ; size *= 2) {
    const window = windowAt(text, start, size);
    const length = segmenter.segment(window).containing(0)?.segment.length ?? window.length;
    if (length < window.length || start + length >= text.length) return length;
  }
}

/** Never ends between the halves of a surrogate pair. */
function windowAt(text: string, start: number, size: number): string {
  const end = start + size;
  const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  return text.slice(start, splitsPair ? end + 1 : end);
}
