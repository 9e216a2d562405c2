import type { Confidence, IssueType } from './report.ts';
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

/** `Finding` is an issue before it is given its line. `offset` is its place in the document's text. */
export interface Finding {
  kind: 'finding';
  type: IssueType;
  confidence: Confidence;
  offset: number;
  description: string;
  evidence: string;
  /** This is the text at `offset`, and what certainly belongs there. */
  replace?: { from: string; to: string };
}

/** `PathSuspect` is a path or glob that matches nothing. */
export interface PathSuspect {
  kind: 'path';
  form: 'inline' | 'link' | 'import' | 'tree' | 'glob';
  offset: number;
  /** This is the path as it stands in the text. */
  written: string;
  /** This form has forward slashes, and no `./`, last slash or line number. */
  path: string;
  /** These are the folders that it may be relative to, likeliest first. The root is ''. */
  bases: string[];
  /** This says whether it may also be relative to a folder that the text does not name. */
  floating: boolean;
  /** This is the prose around it. */
  nearby?: string;
  /** This says whether that prose gives it as an example, a plan or something to make. */
  isPossible?: boolean;
  /** This says whether that prose has room to tell what became of it. A row of a list has none, nor has "see X". */
  mayBeStory?: boolean;
  /** This says whether little ties it to this project. A long history would then have seen it. */
  isLoose?: boolean;
  proof: Proof;
}

/** `NameSuspect` is a script, target, tool or package that nothing declares. */
export interface NameSuspect {
  kind: 'name';
  type: IssueType;
  offset: number;
  /** Code that has the thing would call it by one of these. */
  spellings: string[];
  description: string;
  evidence: string;
  /** These files would declare the name, and `declares` tells whether a line of theirs did. */
  files: string[];
  declares: (line: RemovedLine) => boolean;
  /** This says whether little ties it to this project. A long history would then have seen it. */
  isLoose?: boolean;
  proof: Proof;
}

/** `UnlistedModule` is a module that a list leaves out. The list has `listed`, in the text's order, of `total`. */
export interface UnlistedModule {
  path: string;
  listed: { path: string; offset: number }[];
  total: number;
}

/** Something that is not there may or may not be drift. */
export type Missing = PathSuspect | NameSuspect;

export type Suspect = Finding | Missing;

export function needsRemoval({ proof }: Missing): boolean {
  return proof === 'if-removed' || proof === 'if-all-gone';
}

/** Returns the same suspect, to be reported only if git shows its removal. */
export function doubted<Each extends Missing>(suspect: Each): Each {
  return needsRemoval(suspect) ? suspect : { ...suspect, proof: 'if-removed' };
}
