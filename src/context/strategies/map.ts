import { estimateTokens } from '../../core/context.ts';
import { count, listed, plain } from '../../core/text.ts';
import type { TreeFile } from './files/blobs.ts';
import { folderOf, type Kind, kindOf } from './files/kinds.ts';
import { symbolsOf } from './files/symbols.ts';
import { listAllowed, readAllowed } from './files/tree.ts';
import type { ContextRequest, Selection } from './request.ts';

interface Outline {
  path: string;
  symbols: string[];
}

const INTRODUCTION = 'Files in this repository, and what they define:\n\n';
/** Symbols for each file. Each is tried in turn, until all files fit. */
const DETAIL_LEVELS = [60, 24, 12, 6, 3, 0];
const PARTIAL_DETAIL = 3;
const FOLDERS_SHARE = 0.3;
const FEWEST_TOKENS_A_FILE = 3;
const DEEPEST_SUMMARY = 6;
const KIND_ORDER: Kind[] = ['source', 'prose', 'test', 'other', 'example'];

/** An outline of the repository. When it does not fit, symbols go first, and then files give way to folders. */
export async function mapContext(request: ContextRequest): Promise<Selection> {
  const budget = request.settings.tokens - estimateTokens(INTRODUCTION);
  const files = byProminence(await listAllowed(request));
  const mostFiles = Math.max(0, Math.floor(budget / FEWEST_TOKENS_A_FILE));
  const texts = await readAllowed(request.git, files.slice(0, mostFiles));
  const outlines = texts.map((file) => ({ path: file.path, symbols: symbolsOf(file) }));
  if (files.length <= mostFiles) {
    const detail = DETAIL_LEVELS.find((level) => fitting(outlines, level, budget).length === outlines.length);
    if (detail !== undefined) return render(outlines, detail, '');
  }
  const folders = summarizeFolders(files, budget * FOLDERS_SHARE);
  return render(fitting(outlines, PARTIAL_DETAIL, budget - estimateTokens(folders)), PARTIAL_DETAIL, folders);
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

function fitting(outlines: readonly Outline[], detail: number, budget: number): Outline[] {
  let spent = 0;
  return outlines.filter((outline) => {
    spent += estimateTokens(lineOf(outline, detail));
    return spent <= budget;
  });
}

function render(outlines: readonly Outline[], detail: number, folders: string): Selection {
  const files = outlines.map((outline) => ({
    path: outline.path,
    tokens: estimateTokens(lineOf(outline, detail)),
    reason: detail > 0 && outline.symbols.length > 0 ? 'outlined in the map' : 'named in the map',
    lines: [],
  }));
  const lines = outlines.map((outline) => lineOf(outline, detail)).sort();
  const body = `${lines.join('')}${folders}`.trim();
  return { files, text: body && `${INTRODUCTION}${body}` };
}

function lineOf({ path, symbols }: Outline, detail: number): string {
  return plain(detail > 0 && symbols.length > 0 ? `- ${path}: ${listed(symbols, detail)}\n` : `- ${path}\n`);
}

/** Files by folder, as deep as fits. If even the top level does not, its biggest folders. */
function summarizeFolders(files: readonly TreeFile[], budget: number): string {
  const title = `\nThose are only some of about ${count(files.length, 'file')}. By folder:\n\n`;
  let lines = folderLines(files, 1);
  for (let depth = 2; depth <= DEEPEST_SUMMARY; depth++) {
    const deeper = folderLines(files, depth);
    if (estimateTokens(title + deeper.join('')) > budget) break;
    lines = deeper;
  }
  let spent = estimateTokens(title);
  const shown = lines.filter((line) => {
    spent += estimateTokens(line);
    return spent <= budget;
  });
  return shown.length > 0 ? title + shown.sort().join('') : '';
}

/** Biggest first. */
function folderLines(files: readonly TreeFile[], depth: number): string[] {
  const sizes = new Map<string, number>();
  for (const { path } of files) {
    const folder =
      path
        .split('/', depth + 1)
        .slice(0, -1)
        .join('/') || '.';
    sizes.set(folder, (sizes.get(folder) ?? 0) + 1);
  }
  return [...sizes].sort((a, b) => b[1] - a[1]).map(([folder, size]) => `- ${folder}/ (${count(size, 'file')})\n`);
}
