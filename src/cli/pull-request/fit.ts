/** A paragraph. `full` is used instead of `short` where there is room, and is only then worked out. */
interface Part {
  short: string;
  full?(): string;
}

const GAP = '\n\n';
const SHORTENED = 'The rest does not fit into a pull request. `ctxd show ID` prints any receipt.';

/** Joins the parts within `room` characters. Every short form that fits comes before any full one. */
export function fitted(parts: readonly Part[], room: number): string {
  let left = room - SHORTENED.length;
  const texts: string[] = [];
  for (const { short } of parts) {
    left -= short.length + GAP.length;
    if (left < 0) return [...texts, SHORTENED].join(GAP);
    texts.push(short);
  }
  for (const [index, { short, full }] of parts.entries()) {
    const text = full?.() ?? short;
    left -= text.length - short.length;
    if (left < 0) return [...texts, SHORTENED].join(GAP);
    texts[index] = text;
  }
  return texts.join(GAP);
}
