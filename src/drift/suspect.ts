import type { Confidence, IssueType } from './report.ts';
import type { RemovedLine } from './repository/history.ts';

/**
 * A proof is what it takes to report a mention of something that is not there.
 * - `sure`: nothing more.
 * - `unless-in-setup`: git shows its removal, or no script, page or settings file names it. Those can fetch a package
 *   that no manifest has, where a program can only import it.
 * - `unless-in-code`: git shows its removal, or no code names it. Code names the files that it makes at run time.
 * - `if-removed`: git shows its removal. The mention could as well be an example, or no reference at all.
 * - `if-all-gone`: git shows its removal, and no code names it. The mention could as well be a plain word.
 * Where a removal is all the proof there is, it must have come after the line was written.
 */
export type Proof = 'sure' | 'unless-in-setup' | 'unless-in-code' | 'if-removed' | 'if-all-gone';

/** A finding is an issue before it is given its line. `offset` is its place in the document's text. */
export interface Finding {
  kind: 'finding';
  type: IssueType;
  confidence: Confidence;
  offset: number;
  description: string;
  evidence: string;
  /** A replacement gives the text at `offset`, and what certainly belongs there. */
  replace?: { from: string; to: string };
}

/** A path or a glob is suspect if it matches nothing. */
export interface PathSuspect {
  kind: 'path';
  form: 'inline' | 'link' | 'import' | 'tree' | 'glob';
  offset: number;
  written: string;
  /** Unlike what is written, the path has forward slashes, and no `./`, last slash or line number. */
  path: string;
  /** The path may be relative to any of its bases, the likeliest first. The root is ''. */
  bases: string[];
  /** A floating path may also be relative to a folder that the text does not name. */
  floating: boolean;
  /** The prose around the path may give its new name too. */
  nearby?: string;
  /** That prose may give it as an example, a plan or something to make. */
  isPossible?: boolean;
  /** That prose may have room to tell what became of it. A row of a list has none, nor has "see X". */
  mayBeStory?: boolean;
  /** Little ties a loose mention to this project. If it were the project's, a long history would have seen it. */
  isLoose?: boolean;
  proof: Proof;
}

/** A script, a target, a tool or a package is suspect if nothing declares it. */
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
  /** Little ties a loose mention to this project. If it were the project's, a long history would have seen it. */
  isLoose?: boolean;
  proof: Proof;
}

/** A list leaves this module out, and has `listed`, in the text's order, of `total`. */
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
