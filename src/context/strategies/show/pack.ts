import { sumOf } from '../../../core/lists.ts';
import { type ContextFile, estimateTokens } from '../../../core/schema/context.ts';
import { fenced, listed, plain } from '../../../core/text.ts';
import type { TextFile } from '../files/blobs.ts';
import { symbolsOf } from '../files/symbols.ts';
import { type QueryTerm, type TermWeights, weightsOf } from '../query.ts';
import type { ChosenContext } from '../request.ts';
import { bestRanges, firstRange, type Range } from './excerpt.ts';
import { firstWithin } from './fit.ts';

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
