import { plain } from '../core/text.ts';

/** Only markup that ctxd wrote is wrapped. Anything else that is put into a page is text. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Part = Html | string | number | false | null | readonly Part[];

/** Escapes each value, unless it is itself `Html`. False and null leave nothing. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(String.raw({ raw: strings }, ...parts.map(markupOf)));
}

function markupOf(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (part === false || part === null) return '';
  if (typeof part === 'object') return part.map(markupOf).join('');
  return plain(String(part)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
