/** The words of a list, as a set. */
export function words(list: string): Set<string> {
  return new Set(list.split(/\s+/));
}

/** Matches any of the comma-separated phrases, as whole words in any case. A phrase may be a pattern. */
export function phrases(...lists: string[]): RegExp {
  const choices = lists.flatMap((list) => list.split(', '));
  return new RegExp(`(?<![a-z0-9_/-])(?:${choices.join('|')})(?![a-z0-9_/-])`, 'i');
}

/** Matches what any of the patterns does, so that each can have a line and a comment of its own. */
export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join('|'));
}
