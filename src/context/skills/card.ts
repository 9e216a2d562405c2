import * as z from 'zod';
import { oneOrMany, Word } from '../../files/yaml.ts';

const words = z
  .string()
  .nullish()
  .transform((text) => text?.trim() ?? '');
const names = oneOrMany(z.string().trim().min(1));

/** A skill's card as people write it, in a skill's front matter or in an evaluation case. */
export const CardFields = z.object({
  id: Word,
  name: words,
  description: words,
  phase: names,
  applyTo: names,
  inputContext: names,
  modelHint: words.transform((hint) => hint.toLowerCase() || 'balanced'),
});
