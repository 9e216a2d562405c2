import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CtxdError } from '../core/errors.ts';
import { BatchProcess } from '../process/batch.ts';
import { type GitPlace, gitCommand } from './git.ts';

export const MODE = {
  file: '100644',
  executable: '100755',
  link: '120000',
  submodule: '160000',
  tree: '40000',
} as const;

export interface TreeEntry {
  mode: string;
  id: string;
}

/** A tree is keyed by each name's bytes, read as Latin-1, so that a name that is not UTF-8 survives. */
export type Tree = ReadonlyMap<string, TreeEntry>;

const TREES_KEPT = 512;

/**
 * Reads and writes git objects through git processes that stay up. With them, building a candidate costs no process and
 * grows with the change, not with the repository.
 */
export class Objects {
  private readonly lookup: BatchProcess;
  private readonly reader: BatchProcess;
  private readonly blobWriter: BatchProcess;
  private readonly commitWriter: BatchProcess;
  private readonly treeWriter: BatchProcess;
  private readonly trees = new Map<string, Tree>();

  constructor(
    readonly place: GitPlace,
    private readonly scratchDir: string,
    /** git skips writing an object that it can borrow, so a store that must outlast its lender writes without seeing it. */
    readonly writePlace = place,
  ) {
    const batch = (...args: string[]): BatchProcess => new BatchProcess(gitCommand(place, args));
    const writer = (...args: string[]): BatchProcess => new BatchProcess(gitCommand(writePlace, args));
    this.lookup = batch('cat-file', '--batch-check=%(objectname) %(objectsize)');
    this.reader = batch('cat-file', '--batch');
    this.blobWriter = writer('hash-object', '-w', '--no-filters', '--stdin-paths');
    this.commitWriter = writer('hash-object', '-w', '-t', 'commit', '--no-filters', '--stdin-paths');
    this.treeWriter = writer('mktree', '-z', '--missing', '--batch');
  }

  /** Returns the id that a revision names now, or null. */
  async resolve(revision: string): Promise<string | null> {
    if (revision.includes('\n')) return null;
    const answer = await this.lookup.ask(`${revision}\n`, (reader) => reader.line());
    return /^([0-9a-f]+) \d+$/.exec(answer)?.[1] ?? null;
  }

  async sizeOf(id: string): Promise<number> {
    return Number((await this.lookup.ask(`${id}\n`, (reader) => reader.line())).split(' ')[1]) || 0;
  }

  async treeOf(commitOrTree: string): Promise<string> {
    return (await this.resolve(`${commitOrTree}^{tree}`)) ?? this.missing(commitOrTree);
  }

  async read(id: string): Promise<Buffer> {
    const content = await this.reader.ask(`${id}\n`, async (reader) => {
      const size = Number((await reader.line()).split(' ')[2]);
      return Number.isInteger(size) ? (await reader.bytes(size + 1)).subarray(0, size) : null;
    });
    return content ?? this.missing(id);
  }

  async readTree(id: string): Promise<Tree> {
    const known = this.trees.get(id);
    if (known) return known;
    // Each entry is "<mode> <name>\0" and then the raw id.
    const bytes = await this.read(id);
    const tree = new Map<string, TreeEntry>();
    for (let start = 0; start < bytes.length; ) {
      const space = bytes.indexOf(0x20, start);
      const nul = bytes.indexOf(0, space);
      if (space < 0 || nul < 0) throw new CtxdError(`The git object ${id} is not a tree.`);
      const end = nul + 1 + id.length / 2;
      const entry = { mode: bytes.toString('latin1', start, space), id: bytes.toString('hex', nul + 1, end) };
      tree.set(bytes.toString('latin1', space + 1, nul), { ...entry, mode: entry.mode.replace(/^0/, '') });
      start = end;
    }
    return this.remember(id, tree);
  }

  async writeTree(tree: Tree): Promise<string> {
    const types: Record<string, string> = { [MODE.tree]: 'tree', [MODE.submodule]: 'commit' };
    const entries = [...tree].map(([name, { mode, id }]) => `${mode} ${types[mode] ?? 'blob'} ${id}\t${name}\0`);
    const id = await this.treeWriter.ask(Buffer.from(`${entries.join('')}\0`, 'latin1'), (reader) => reader.line());
    this.remember(id, tree);
    return id;
  }

  writeBlob(content: string | Buffer): Promise<string> {
    return this.write(this.blobWriter, content);
  }

  /** `text` is the commit object, which git checks before it stores it. */
  writeCommit(text: string): Promise<string> {
    return this.write(this.commitWriter, text);
  }

  private async write(writer: BatchProcess, content: string | Buffer): Promise<string> {
    const path = join(this.scratchDir, `object-${randomUUID()}`);
    mkdirSync(this.scratchDir, { recursive: true });
    writeFileSync(path, content);
    try {
      return await writer.ask(`${path}\n`, (reader) => reader.line());
    } finally {
      rmSync(path, { force: true });
    }
  }

  close(): void {
    for (const batch of [this.lookup, this.reader, this.blobWriter, this.commitWriter, this.treeWriter]) {
      batch.close();
    }
  }

  private remember(id: string, tree: Tree): Tree {
    if (this.trees.size >= TREES_KEPT || tree.size > TREES_KEPT * 8) this.trees.clear();
    this.trees.set(id, tree);
    return tree;
  }

  private missing(id: string): never {
    throw new CtxdError(`The git object ${id} is missing. Run \`git fsck\` to see what else is.`);
  }
}
