import type { Detected } from './detect/detect.ts';
import type { ProjectFiles } from './detect/files.ts';
import type { Proposal } from './detect/services.ts';
import { defaultClis } from './resolve.ts';

interface Layout {
  indent: string;
  tabWidth: number;
  width: number;
}

const FORMATTER_SETTINGS = /^(\.prettierrc.*|prettier\.config\.\w+|package\.json|biome\.jsonc?|\.editorconfig)$/;

/** Writes out a first team file. A key for which nothing was found stays absent, and so is detected from each commit. */
export async function draftTeamFile(
  files: ProjectFiles,
  { setup, repeatsManifest, cache, gates }: Detected,
  { copy, services }: Proposal,
): Promise<string> {
  const file = withoutEmpty({
    agents: Object.entries(defaultClis()).map(([name, cli]) => ({ name, cli })),
    workspace: withoutEmpty({ setup: repeatsManifest ? '' : setup.join(' && '), cache, copy, services }),
    verify: withoutEmpty({ gates: withoutEmpty(gates) }),
  });
  return `${formatJson(file, await readLayout(files))}\n`;
}

function withoutEmpty(entries: Record<string, object | string>): object {
  return Object.fromEntries(Object.entries(entries).filter(([, value]) => Object.keys(value).length > 0));
}

/** The project's format check is likely to be a gate, and must not turn red when this file is committed. */
async function readLayout(files: ProjectFiles): Promise<Layout> {
  const names = await files.list('.', FORMATTER_SETTINGS);
  const texts = await Promise.all(names.filter((name) => name !== '.editorconfig').map((name) => files.read(name)));
  // Later sections of an .editorconfig override earlier ones, and the formatter's own settings override them all.
  const sections = (await files.read('.editorconfig'))
    .split(/^(?=\[)/m)
    .filter((each) => /^\[(\*+|\*[^\]]*\bjson\b.*)\]/.test(each));
  const settings = [...texts, ...sections.reverse()].join('\n');
  const find = (keys: string): string | undefined =>
    new RegExp(`\\b(?:${keys})["']? *[:=] *["']?(\\w+)`).exec(settings)?.[1];
  const tabWidth = Number(find('tabWidth|indentWidth|indent_size')) || 2;
  const style =
    find('useTabs|indentStyle|indent_style') ?? (names.some((name) => name.startsWith('biome')) ? 'tab' : '');
  const width = Number(find('printWidth|lineWidth|max_line_length')) || 80;
  return { indent: /^(true|tab)$/.test(style) ? '\t' : ' '.repeat(tabWidth), tabWidth, width };
}

/** Prettier differs from `JSON.stringify` in one way here: a list of strings that fits on its line stays there. */
function formatJson(value: object, { indent, tabWidth, width }: Layout): string {
  return JSON.stringify(value, null, indent).replace(
    /^(.*\[)\n((?:\s*".*\n)+)\s*(\],?)$/gm,
    (all, open: string, items: string, close: string) => {
      const line = `${open}${items.trim().replace(/\n\s*/g, ' ')}${close}`;
      return line.replaceAll('\t', ' '.repeat(tabWidth)).length <= width ? line : all;
    },
  );
}
