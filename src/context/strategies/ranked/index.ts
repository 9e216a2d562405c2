import { readAllowed } from '../files/tree.ts';
import type { ChosenContext, ContextRequest } from '../request.ts';
import { pack } from '../show/pack.ts';
import { rank } from './rank.ts';
import { reasonFor } from './reason.ts';

const TOKENS_A_FILE = 500;
const FEWEST_FILES = 5;
const MOST_FILES = 200;
/** Below this, five headings would leave no room for any code. */
const FEWEST_TOKENS_A_FILE = 100;

/** Shows the files most likely to need changing, each with its reason. */
export async function rankedContext(request: ContextRequest): Promise<ChosenContext> {
  const budget = request.settings.tokens;
  const fewest = Math.min(FEWEST_FILES, Math.ceil(budget / FEWEST_TOKENS_A_FILE));
  const ranking = await rank(request, Math.min(MOST_FILES, Math.max(fewest, budget / TOKENS_A_FILE)));
  const choices = (await readAllowed(request.git, ranking.files))
    .map((file) => ({ ...file, reason: reasonFor(file, ranking) }))
    .filter(({ reason }) => reason !== '');
  return pack(choices, ranking.query, budget);
}
