/** GitHub's keywords, and any way to name an issue after one. */
const KEYWORD = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+/;
const ISSUE = /(?:[\w./-]*#|GH-|https?:\S+\/issues\/)\d+/;
const CLOSING = new RegExp(`(${KEYWORD.source})(${ISSUE.source})`, 'gi');

/** The phrases in a commit message that close an issue once it is merged. */
export function closingPhrases(message: string): string[] {
  return message.match(CLOSING) ?? [];
}

/** `fixes (#12)` still links to the issue, and does not close it. */
export function withoutClosing(text: string): string {
  return text.replace(CLOSING, '$1($2)');
}

/** For a text that may have been cut: `fixes #123` cut to `fixes #12` would close another issue. */
export function closingOnlyAsIn(whole: string, part: string): string {
  const meant = closingPhrases(whole);
  return part.replace(CLOSING, (phrase) => (meant.includes(phrase) ? phrase : withoutClosing(phrase)));
}
