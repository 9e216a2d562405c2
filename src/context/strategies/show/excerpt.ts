import { sumOf, tally } from '../../../core/lists.ts';
import { estimateTokens } from '../../../core/schema/context.ts';
import type { TermWeights } from '../query.ts';
import { termsIn } from '../words.ts';
import { firstWithin } from './fit.ts';

/** Line numbers, counted from 1, with both ends included. */
export type Range = [number, number];

const LINES_BEFORE = 3;
const LINES_AFTER = 10;
/** For a range's label and fences. */
const TOKENS_A_RANGE = 12;
const MOST_MATCHES = 200;

/** The passages around the lines that match best, in file order and within the budget. */
export function bestRanges(lines: readonly string[], weights: TermWeights, budget: number): Range[] {
  const shown = new Set<number>();
  let left = budget;
  for (const center of bestLines(lines, weights)) {
    if (shown.has(center)) continue;
    const cost = (index: number): number => (shown.has(index) ? 0 : estimateTokens(`${lines[index]}\n`));
    if (cost(center) + TOKENS_A_RANGE > left) continue;
    left -= TOKENS_A_RANGE;
    const before = Array.from({ length: LINES_BEFORE }, (_, step) => center - step - 1);
    const after = Array.from({ length: LINES_AFTER }, (_, step) => center + step + 1);
    for (const side of [[center], before, after]) {
      for (const index of side) {
        if (lines[index] === undefined || cost(index) > left) break;
        left -= cost(index);
        shown.add(index);
      }
    }
  }
  return asRanges(shown);
}

/** As many of the first lines as fit. */
export function firstRange(lines: readonly string[], budget: number): Range[] {
  const { length } = firstWithin(budget - TOKENS_A_RANGE, lines, (line) => `${line}\n`);
  return length > 0 ? [[1, length]] : [];
}

/** Indexes, best first. A term counts for less the more lines hold it. */
function bestLines(lines: readonly string[], weights: TermWeights): number[] {
  const matches = lines.map((line) => [...new Set(termsIn(line))].filter((term) => weights.has(term)));
  const lineCounts = tally(matches.flat());
  const worth = (term: string): number => (weights.get(term) ?? 0) / Math.sqrt(lineCounts.get(term) ?? 1);
  return matches
    .map((terms, index) => ({ index, score: sumOf(terms, worth) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_MATCHES)
    .map(({ index }) => index);
}

function asRanges(indexes: ReadonlySet<number>): Range[] {
  const ranges: Range[] = [];
  for (const index of [...indexes].sort((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.[1] === index) last[1] = index + 1;
    else ranges.push([index + 1, index + 1]);
  }
  return ranges;
}
