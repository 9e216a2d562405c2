import { REDACTED } from '../core/redact.ts';
import type { Project } from '../files/project.ts';
import { loadRedactorForViews } from './known.ts';
import { scanText } from './scan.ts';

/** Redacts a patch for people to read. The attempt that it shows may be the very one that was refused for a secret. */
export async function redactPatch(project: Project, patch: string): Promise<string> {
  if (patch === '') return patch;
  const redactor = await loadRedactorForViews(project);
  const shaped = await scanText('patch', patch, { known: [] });
  return redactor.withoutKnown(shaped.reduce((safe, { value }) => safe.replaceAll(value, REDACTED), patch));
}
