import { readFileSync } from 'node:fs';
import type { Prompt } from '../core/schema/agent.ts';
import { sha256 } from '../files/hash.ts';
import { packageFile } from '../files/package.ts';

export type PromptValues = Record<string, string | number | boolean | null>;

const SECTION = /\{\{#(\w+)\}\}\n([\s\S]*?)\{\{\/\1\}\}\n/g;

/**
 * Fills in a file from `config/prompts/`. `{{#name}}` to `{{/name}}` is left out when the value is empty. Values are put
 * in last and in one pass, so braces in a user's text stay as they are.
 */
export function renderPrompt(name: string, values: PromptValues, structure: string[] = []): Prompt {
  const template = readFileSync(packageFile('config', 'prompts', `${name}.md`), 'utf8');
  const valueFor = (key: string): string => {
    if (!(key in values)) throw new Error(`The prompt ${name} needs a value for ${key}`);
    return String(values[key] || '');
  };
  const text = template
    .replace(SECTION, (_all, key: string, body: string) => (valueFor(key) ? body : ''))
    .replace(/^\{\{(\w+)\}\}$/gm, (all, key: string) => (valueFor(key) ? all : ''))
    .replace(/\n{3,}/g, '\n\n')
    .replace(/\{\{(\w+)\}\}/g, (_all, key: string) => valueFor(key));
  return {
    text,
    hash: sha256([template, ...structure].join('\0')).slice(0, 12),
  };
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item.trim().replaceAll('\n', '\n  ')}`).join('\n');
}
