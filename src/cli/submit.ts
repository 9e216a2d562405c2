import type { Command } from '../core/schema/command.ts';
import { submit } from '../daemon/rpc/submit.ts';
import { findProject } from '../files/project.ts';
import { printWarnings } from './terminal/output.ts';

/** Submits a command to the current repository, shows its warnings, and returns the ids it touched. */
export async function submitCommand(command: Command): Promise<string[]> {
  const { ids, warnings } = await submit(findProject(), command);
  printWarnings(warnings);
  return ids;
}
