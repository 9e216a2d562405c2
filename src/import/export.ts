import { stringify } from 'yaml';
import type { ListedFeature } from '../core/feature-list.ts';
import { writeOwnMarkdown } from './formats/own-markdown.ts';

/** Each gives a text that `ctxd import` reads back without loss. */
export const WRITERS = {
  json: (features: readonly ListedFeature[]): string => `${JSON.stringify({ features }, null, 2)}\n`,
  // Folded lines and block scalars do not keep every run of white space.
  yaml: (features: readonly ListedFeature[]): string =>
    stringify(
      { features },
      { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true, aliasDuplicateObjects: false },
    ),
  markdown: writeOwnMarkdown,
};
export type ExportFormat = keyof typeof WRITERS;
