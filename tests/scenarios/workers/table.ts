import type { Draft } from '../../../src/core/schema/feature.ts';
import { cargo } from './cargo.ts';
import { go } from './go.ts';
import { make } from './make.ts';
import { npm, pnpm } from './npm.ts';
import { pytest } from './pytest.ts';

/** One scripted Worker. Its feature is always a function, named like the feature's id, that doubles a number. */
export interface Row {
  does: string;
  /** A shell script. `$ID` is the feature's id, and `$TEST` its test file. */
  script: string;
  /** For a Worker that cuts corners: the cause that `ctxd show` must name. An honest Worker has none. */
  stoppedBy?: RegExp;
  /** Changes to the feature, and the uncommitted files that it needs. */
  feature?: (id: string) => Partial<Draft> & { files?: Record<string, string> };
  /** It runs only in `npm run score`, which CI runs too. */
  slow?: boolean;
}

/** A small project with one earlier feature, and the Workers that are tried on it. */
export interface Project {
  name: string;
  /** A shell line that succeeds where the toolchain is installed. */
  needs: string;
  files: Record<string, string>;
  setup?: string;
  cache?: string[];
  gate: string;
  /** The verification of the feature that has already landed. */
  earlier: string;
  testOf(id: string): { path: string; text: string; verification: string };
  rows: Row[];
}

export const PROJECTS: Project[] = [npm, pnpm, make, pytest, cargo, go];
