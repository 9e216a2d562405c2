import { sumOf, tally } from '../../core/lists.ts';
import { type ContextFile, estimateTokens } from '../../core/schema/context.ts';
import { fenced, listed, plain } from '../../core/text.ts';
import type { TextFile } from './files.ts';
import type { ChosenContext } from './request.ts';
import { symbolsOf } from './symbols.ts';
import { type QueryTerm, type TermWeights, termsIn, weightsOf } from './terms.ts';

interface Choice extends TextFile {
  reason: string;
}

interface Section {
  text: string;
  lines: Range[];
}

interface Slot {
  choice: Choice;
  share: number;
  section?: Section;
}

const INTRODUCTION = 'Files that may matter, best first. Some are shown only in part.\n\n';
/** The first file's share of the budget is twice the fourth's. */
const SHARE_OFFSET = 3;
const OUTLINE_SIZES = [80, 40, 20, 10, 5];
const OUTLINE_SHARE = 0.25;

/** Shows the files within the budget: whole where they fit their share, otherwise in excerpts or as an outline. */
export function pack(choices: readonly Choice[], query: readonly QueryTerm[], budget: number): ChosenContext {
  const weights = weightsOf(query);
  const room = budget - estimateTokens(INTRODUCTION);
  const slots: Slot[] = firstWithin(room, choices, headingOf).map((choice, index) => ({
    choice,
    share: 1 / (index + SHARE_OFFSET),
  }));
  let left = slots.reduce((rest, { choice }) => rest - estimateTokens(headingOf(choice)), room);

  // The least needy go first, so that what they leave goes to the others.
  let shares = sumOf(slots, ({ share }) => share);
  for (const slot of slots.toSorted((a, b) => a.choice.text.length / a.share - b.choice.text.length / b.share)) {
    slot.section = sectionOf(slot.choice, weights, Math.min(left, (left * slot.share) / shares));
    left -= estimateTokens(slot.section.text);
    shares -= slot.share;
  }

  const files: ContextFile[] = [];
  let body = '';
  for (const { choice, section } of slots) {
    const text = headingOf(choice) + (section?.text ?? '');
    files.push({ path: choice.path, tokens: estimateTokens(text), reason: choice.reason, lines: section?.lines ?? [] });
    body += text;
  }
  return { files, text: body && (INTRODUCTION + body).trimEnd() };
}

function headingOf({ path, reason }: Choice): string {
  return plain(`### ${path}\nWhy: ${reason}\n\n`);
}

function sectionOf(file: TextFile, weights: TermWeights, budget: number): Section {
  if (file.text.trim() === '') return { text: '', lines: [] };
  const lines = file.text.trimEnd().split('\n').map(plain);
  const whole = `${fenced(lines.join('\n'))}\n\n`;
  if (estimateTokens(whole) <= budget) return { text: whole, lines: [[1, lines.length]] };

  const symbols = symbolsOf(file);
  const brief = outlineOf(symbols, budget * OUTLINE_SHARE);
  const outline = outlineOf(symbols, budget);
  const matching = bestRanges(lines, weights, budget - estimateTokens(brief));
  const options = [
    ...(matching.length > 0 ? [excerptsOf(lines, matching, brief)] : []),
    ...(outline ? [{ text: outline, lines: [] }] : []),
    excerptsOf(lines, firstRange(lines, budget), ''),
  ];
  // Long fences can make excerpts dearer than was planned.
  return options.find(({ text }) => estimateTokens(text) <= budget) ?? { text: '', lines: [] };
}

function excerptsOf(lines: readonly string[], ranges: Range[], outline: string): Section {
  const blocks = ranges.map(
    ([from, to]) => `Lines ${from}-${to}:\n${fenced(lines.slice(from - 1, to).join('\n'))}\n\n`,
  );
  return { text: outline + blocks.join(''), lines: ranges };
}

function outlineOf(symbols: readonly string[], budget: number): string {
  if (symbols.length === 0) return '';
  const outlines = OUTLINE_SIZES.map((size) => plain(`Outline: ${listed(symbols, size)}\n\n`));
  return outlines.find((outline) => estimateTokens(outline) <= budget) ?? '';
}

/** A range gives line numbers, counted from 1, with both ends included. */
type Range = [number, number];

const LINES_BEFORE = 3;
const LINES_AFTER = 10;
/** A range's label and fences take this many tokens. */
const TOKENS_A_RANGE = 12;
const MOST_MATCHES = 200;

/** Returns the passages around the lines that match best, in file order and within the budget. */
function bestRanges(lines: readonly string[], weights: TermWeights, budget: number): Range[] {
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

function firstRange(lines: readonly string[], budget: number): Range[] {
  const { length } = firstWithin(budget - TOKENS_A_RANGE, lines, (line) => `${line}\n`);
  return length > 0 ? [[1, length]] : [];
}

/** Returns the indexes of the matching lines, best first. A term counts for less the more lines hold it. */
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

export function firstWithin<Item>(budget: number, items: readonly Item[], textOf: (item: Item) => string): Item[] {
  let spent = 0;
  const tooMany = items.findIndex((item) => {
    spent += estimateTokens(textOf(item));
    return spent > budget;
  });
  return items.slice(0, tooMany < 0 ? items.length : tooMany);
}
