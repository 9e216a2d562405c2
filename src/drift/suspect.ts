import type { IssueType } from './report.ts';
import type { RemovedLine } from './repository/history.ts';

/**
 * What it takes to report a mention of something that is not there.
 * - `sure`: nothing more.
 * - `unless-in-setup`: git shows its removal, or no script, page or settings file names it. Those can fetch a package
 *   that no manifest has, where a program can only import it.
 * - `unless-in-code`: git shows its removal, or no code names it. Code names the files that it makes at run time.
 * - `if-removed`: git shows its removal. The mention could as well be an example, or no reference at all.
 * - `if-all-gone`: git shows its removal, and no code names it. The mention could as well be a plain word.
 * Where a removal is all the proof there is, it must have come after the line was written.
 */
export type Proof = 'sure' | 'unless-in-setup' | 'unless-in-code' | 'if-removed' | 'if-all-gone';

/** An issue before it is given its line. `offset` is its place in the document's text. */
export interface Finding {
  kind: 'finding';
  type: IssueType;
  offset: number;
  description: string;
  evidence: string;
  /** The text at `offset`, and what certainly belongs there. */
  replace?: { from: string; to: string };
}

/** A path or glob that matches nothing. */
export interface PathSuspect {
  kind: 'path';
  form: 'inline' | 'link' | 'import' | 'tree' | 'glob';
  offset: number;
  /** As it stands in the text. */
  written: string;
  /** With forward slashes, and without `./`, a last slash or a line number. */
  path: string;
  /** The folders that it may be relative to, likeliest first. The root is ''. */
  bases: string[];
  /** Whether it may also be relative to a folder that the text does not name. */
  floating: boolean;
  /** The prose around it. */
  nearby?: string;
  /** Whether that prose gives it as an example, a plan or something to make. */
  isPossible?: boolean;
  /** Whether that prose has room to tell what became of it. A row of a list has none, nor has "see X". */
  mayBeStory?: boolean;
  /** Whether little ties it to this project. A long history would then have seen it. */
  isLoose?: boolean;
  proof: Proof;
}

/** A script, target, tool or package that nothing declares. */
export interface NameSuspect {
  kind: 'name';
  type: IssueType;
  offset: number;
  /** What code that has the thing would call it. */
  spellings: string[];
  description: string;
  evidence: string;
  /** The files that would declare it, and the name that one of their lines declares. */
  files: string[];
  declares: (line: RemovedLine) => boolean;
  /** Whether little ties it to this project. A long history would then have seen it. */
  isLoose?: boolean;
  proof: Proof;
}

/** What is not there, and may or may not be drift. */
export type Missing = PathSuspect | NameSuspect;

export type Suspect = Finding | Missing;

export function needsRemoval({ proof }: Missing): boolean {
  return proof === 'if-removed' || proof === 'if-all-gone';
}

/** The same suspect, to be reported only if git shows its removal. */
export function doubted<Each extends Missing>(suspect: Each): Each {
  return needsRemoval(suspect) ? suspect : { ...suspect, proof: 'if-removed' };
}
