import type { Draft } from '../../../src/core/schema/feature.ts';
import { cargo, cargoDoctests, plannedCargo } from './cargo.ts';
import type { Stop } from './causes.ts';
import { go, plannedGo } from './go.ts';
import { make } from './make.ts';
import { npm, pnpm } from './npm.ts';
import { plannedNpm } from './npm-planned.ts';
import { plannedPytest, pytest, pytestDoctests } from './pytest.ts';

/** One feature and its scripted agents. Unless it says otherwise, it is a function, named like its id, that doubles a number. */
export interface Row {
  does: string;
  /** The Worker's shell script. `$ID` is the feature's id, and `$TEST` its test file. */
  script: string;
  /** With a Planner's script, the feature is queued with no verifier. */
  planner?: string;
  /** The Critic confirms every path that it reads of. Otherwise it only says that it has no findings. */
  isConfirmed?: boolean;
  /** Wrong work must be stopped for this reason, or for one of these. */
  stoppedBy?: Stop | Stop[];
  /** The feature must land, but without its edits of exactly these paths. */
  leftOut?: string[];
  /** The agents must run just these tasks, apart from the review. */
  tasks?: string;
  /** What lands takes one attempt, unless this says otherwise. */
  attempts?: number;
  /** This shell line must succeed in the checkout once all rows have been played. */
  afterwards?: string;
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
  staticGate?: string;
  /** Each feature has one attempt, unless this gives it more. */
  attempts?: number;
  timeoutSeconds?: number;
  /** The Critic is this program of the repository. */
  criticProgram?: string;
  /** The verification of the feature that has already landed. */
  earlier: string;
  testOf(id: string): { path: string; text: string; verification: string };
  rows: Row[];
}

export const PROJECTS: Project[] = [
  npm,
  ...plannedNpm,
  pnpm,
  make,
  pytest,
  plannedPytest,
  pytestDoctests,
  cargo,
  plannedCargo,
  cargoDoctests,
  go,
  plannedGo,
];
