import { listed } from '../../../core/text.ts';
import { listAllowed, readAllowed } from '../files/tree.ts';
import { queryOf } from '../query.ts';
import type { ContextRequest, Selection } from '../request.ts';
import { pack } from '../show/pack.ts';
import { termsIn } from '../words.ts';

/** The files that hold most of the behaviour's words. */
export async function rankedContext(request: ContextRequest): Promise<Selection> {
  const query = queryOf(request);
  const files = await readAllowed(request.git, await listAllowed(request));
  const choices = files
    .map((file) => {
      const terms = new Set(termsIn(`${file.path} ${file.text}`));
      const words = query.filter(({ term }) => terms.has(term)).map(({ shown }) => shown);
      return { ...file, score: words.length, reason: `mentions ${listed(words, 4)}` };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  return pack(choices.slice(0, 8), new Map(query.map(({ term, weight }) => [term, weight])), request.settings.tokens);
}
