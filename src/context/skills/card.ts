import { z } from 'zod';
import { Word } from '../../files/yaml.ts';

/** A list, which people also write as its one item or leave empty. */
export function oneOrMany<Item extends z.ZodType>(item: Item): z.ZodDefault<z.ZodType<z.output<Item>[]>> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(item)).default([]);
}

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
