import type { ContextFile, ContextSettings } from '../../core/schema/context.ts';
import type { GitPlace } from '../../git/git.ts';
import type { SpawnOptions } from '../../process/supervise.ts';

export interface ContextRequest {
  settings: ContextSettings;
  /** Git can read the commit here, and needs no work tree. */
  git: GitPlace;
  commit: string;
  behavior: string;
  notes: string[];
  verification: string | null;
  /** These are the pinned tests that agents may see. They need not be in the commit. */
  verifierFiles: { path: string; text: string }[];
  hiddenPaths: string[];
  cacheDir: string;
  /** Only the user's command is started with these. Their `cwd` is a checkout of the commit. */
  buildSpawnOptions(): SpawnOptions;
}

export interface ChosenContext {
  /** The best file comes first. */
  files: ContextFile[];
  /** This is Markdown for the prompt, within the budget. It is empty when there is nothing to show. */
  text: string;
}

export interface BuiltContext extends ChosenContext {
  strategy: string;
  tokens: number;
}
