import type { AgentCli } from '../core/schema/agent.ts';
import type { Adapter } from './adapter.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { command } from './command.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';

export const ADAPTERS: Record<AgentCli, Adapter> = { claude, codex, gemini, opencode, command };

/** Paths, relative to HOME, that the CLIs must be able to write. They need not exist. */
export function homePaths(): string[] {
  return Object.values(ADAPTERS).flatMap((adapter) => adapter.homePaths);
}
