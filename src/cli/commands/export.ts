import { writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import { type Command, Option } from 'commander';
import { dump } from 'js-yaml';
import { messageOf, UsageError } from '../../core/errors.ts';
import { count } from '../../core/text.ts';
import { type ListedFeature, listedFeatures } from '../../core/view/feature-list.ts';
import { observeWithReverts } from '../../daemon/rpc/observe-reverts.ts';
import { findProject } from '../../files/project.ts';
import { writeOwnMarkdown } from '../../import/formats/own-markdown.ts';
import { define } from '../define.ts';
import { printExactly, warn } from '../terminal/output.ts';

/** Each writer gives a text that `ctxd import` reads back without loss. */
export const WRITERS = {
  json: (features: readonly ListedFeature[]): string => `${JSON.stringify({ features }, null, 2)}\n`,
  yaml: (features: readonly ListedFeature[]): string => dump({ features }, { lineWidth: -1, noRefs: true }),
  markdown: writeOwnMarkdown,
};

/** The key is a format's name or a file's extension. */
const FORMATS: Record<string, keyof typeof WRITERS> = {
  json: 'json',
  yaml: 'yaml',
  yml: 'yaml',
  markdown: 'markdown',
  md: 'markdown',
};

interface Flags {
  format?: string;
  output?: string;
  json?: boolean;
}

export function register(program: Command): void {
  define(program, 'export', 'Write the features as JSON, YAML or Markdown, which `ctxd import` reads back', [
    'ctxd export > features.json',
    'ctxd export --format yaml',
    'ctxd export -o FEATURES.md',
  ])
    .addOption(new Option('--format <format>', "default: by the file's name, else json").choices(Object.keys(FORMATS)))
    .option('-o, --output <file>', 'write to this file instead of stdout')
    .addOption(new Option('--json', 'the same as --format json').conflicts('format'))
    .action(exportFeatures);
}

async function exportFeatures({ format, output, json }: Flags): Promise<void> {
  const features = listedFeatures((await observeWithReverts(findProject())).state);
  const named = json ? 'json' : (format ?? extname(output ?? '').slice(1));
  const text = WRITERS[FORMATS[named.toLowerCase()] ?? 'json'](features);
  if (output === undefined || output === '-') return printExactly(text);
  try {
    writeFileSync(output, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${output}: ${messageOf(error)}. Choose another path with --output.`);
  }
  warn(`Wrote ${count(features.length, 'feature')} to ${output}.`);
}
