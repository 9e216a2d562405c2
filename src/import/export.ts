import { dump } from 'js-yaml';
import type { ListedFeature } from '../core/view/feature-list.ts';
import { writeOwnMarkdown } from './formats/own-markdown.ts';

/** Each writer gives a text that `ctxd import` reads back without loss. */
export const WRITERS = {
  json: (features: readonly ListedFeature[]): string => `${JSON.stringify({ features }, null, 2)}\n`,
  yaml: (features: readonly ListedFeature[]): string => dump({ features }, { lineWidth: -1, noRefs: true }),
  markdown: writeOwnMarkdown,
};
export type ExportFormat = keyof typeof WRITERS;
