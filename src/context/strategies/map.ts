import { sumOf, tally } from '../../core/lists.ts';
import { estimateTokens } from '../../core/schema/context.ts';
import { count, listed, plain } from '../../core/text.ts';
import { type FileKind, folderOf, kindOf } from '../../files/path-kinds.ts';
import { listAllowed, readAllowed, type TreeFile } from './files.ts';
import { firstWithin } from './pack.ts';
import type { ChosenContext, ContextRequest } from './request.ts';
import { symbolsOf } from './symbols.ts';

interface Outline {
  path: string;
  symbols: string[];
  detail: number;
}

const INTRODUCTION = 'Files in this repository, and what they define:\n\n';
const LEAST_DETAIL = 3;
const DETAIL_LEVELS = [LEAST_DETAIL, 6, 12, 24, 60];
const FOLDERS_SHARE = 0.3;
const FEWEST_TOKENS_A_FILE = 3;
const DEEPEST_SUMMARY = 6;
const KIND_ORDER: FileKind[] = ['source', 'prose', 'test', 'other', 'example'];

/** Returns an outline of the repository. When it does not fit, symbols go first, and then files give way to folders. */
export async function mapContext(request: ContextRequest): Promise<ChosenContext> {
  const budget = request.settings.tokens - estimateTokens(INTRODUCTION);
  const files = byProminence(await listAllowed(request));
  const mostFiles = Math.max(0, Math.floor(budget / FEWEST_TOKENS_A_FILE));
  const texts = await readAllowed(request.git, files.slice(0, mostFiles));
  const outlines = texts.map((file) => ({ path: file.path, symbols: symbolsOf(file), detail: 0 }));
  if (files.length <= mostFiles && costOf(outlines) <= budget) return render(detailed(outlines, budget), '');

  const folders = summarizeFolders(files, budget * FOLDERS_SHARE);
  const brief = outlines.map((outline) => ({ ...outline, detail: LEAST_DETAIL }));
  return render(firstWithin(budget - estimateTokens(folders), brief, lineOf), folders);
}

/** Source comes first, and folders take turns, so that one big folder cannot fill the map. */
function byProminence(files: readonly TreeFile[]): TreeFile[] {
  const turns = new Map<string, number>();
  const keyed = files.map((file) => {
    const kind = KIND_ORDER.indexOf(kindOf(file.path));
    const group = `${kind} ${folderOf(file.path)}`;
    const turn = turns.get(group) ?? 0;
    turns.set(group, turn + 1);
    return { file, kind, distance: turn + file.path.split('/').length };
  });
  return keyed.sort((a, b) => a.kind - b.kind || a.distance - b.distance).map(({ file }) => file);
}

/** Spends what the names leave on symbols, a few for every file before many for any. */
function detailed(bare: readonly Outline[], budget: number): Outline[] {
  let left = budget - costOf(bare);
  let outlines = [...bare];
  for (const detail of DETAIL_LEVELS) {
    outlines = outlines.map((outline) => {
      const fuller = { ...outline, detail };
      const extra = costOf([fuller]) - costOf([outline]);
      if (extra > left) return outline;
      left -= extra;
      return fuller;
    });
  }
  return outlines;
}

function costOf(outlines: readonly Outline[]): number {
  return sumOf(outlines, (outline) => estimateTokens(lineOf(outline)));
}

function render(outlines: readonly Outline[], folders: string): ChosenContext {
  const files = outlines.map((outline) => ({
    path: outline.path,
    tokens: costOf([outline]),
    reason: hasSymbols(outline) ? 'outlined in the map' : 'named in the map',
    lines: [],
  }));
  const body = `${outlines.map(lineOf).sort().join('')}${folders}`.trim();
  return { files, text: body && `${INTRODUCTION}${body}` };
}

function lineOf(outline: Outline): string {
  const { path, symbols, detail } = outline;
  return plain(hasSymbols(outline) ? `- ${path}: ${listed(symbols, detail)}\n` : `- ${path}\n`);
}

function hasSymbols({ symbols, detail }: Outline): boolean {
  return detail > 0 && symbols.length > 0;
}

/** Counts files by folder, as deep as fits. If even the top level does not fit, only its biggest folders are shown. */
function summarizeFolders(files: readonly TreeFile[], budget: number): string {
  const title = `\nThose are only some of about ${count(files.length, 'file')}. By folder:\n\n`;
  let lines = folderLines(files, 1);
  for (let depth = 2; depth <= DEEPEST_SUMMARY; depth++) {
    const deeper = folderLines(files, depth);
    if (estimateTokens(title + deeper.join('')) > budget) break;
    lines = deeper;
  }
  const shown = firstWithin(budget - estimateTokens(title), lines, String);
  return shown.length > 0 ? title + shown.sort().join('') : '';
}

/** The biggest folder comes first. */
function folderLines(files: readonly TreeFile[], depth: number): string[] {
  const cutFolder = ({ path }: TreeFile): string => {
    const names = path.split('/', depth + 1).slice(0, -1);
    return names.join('/') || '.';
  };
  const sizes = tally(files.map(cutFolder));
  return [...sizes].sort((a, b) => b[1] - a[1]).map(([folder, size]) => `- ${folder}/ (${count(size, 'file')})\n`);
}
