import type { ContextFile, ContextSettings } from '../../core/schema/context.ts';
import type { GitPlace } from '../../git/git.ts';
import type { SpawnOptions } from '../../process/supervise.ts';

export interface ContextRequest {
  settings: ContextSettings;
  /** Where git can read the commit. It needs no work tree. */
  git: GitPlace;
  commit: string;
  behavior: string;
  notes: string[];
  verification: string | null;
  /** The pinned tests that agents may see. They need not be in the commit. */
  verifierFiles: { path: string; text: string }[];
  hiddenPaths: string[];
  cacheDir: string;
  /** Only for the user's command. Its `cwd` is a checkout of the commit. */
  spawnOptions: SpawnOptions;
}

/** What a strategy chose. */
export interface ChosenContext {
  /** Best first. */
  files: ContextFile[];
  /** Markdown for the prompt, within the budget. Empty when there is nothing to show. */
  text: string;
}

export interface BuiltContext extends ChosenContext {
  strategy: string;
  tokens: number;
}
