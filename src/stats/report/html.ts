import { plain } from '../../core/text.ts';

/** `Html` is markup that ctxd wrote. Anything else that is put into a page is text. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Part = Html | string | number | false | null | readonly Part[];

/** This template escapes its values, unless they are themselves `Html`. False and null leave nothing. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(String.raw({ raw: strings }, ...parts.map(markupOf)));
}

export function tableOf(headings: readonly Part[], rows: readonly (readonly Part[])[]): Html {
  const head = headings.map((heading) => html`<th scope="col">${heading}</th>`);
  const body = rows.map(
    ([first = '', ...cells]) =>
      html`<tr><th scope="row">${first}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`,
  );
  return html`<div class="scroll" tabindex="0"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

function markupOf(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (part === false || part === null) return '';
  if (typeof part === 'object') return part.map(markupOf).join('');
  return plain(String(part)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
