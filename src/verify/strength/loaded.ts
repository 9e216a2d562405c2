import { posix } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import * as z from 'zod';
import { isVerifierFile } from '../classify.ts';
import { importBindings } from '../syntax/imports.ts';
import { descendants, dottedName, field, isCall, isFunction, parts, type SyntaxNode } from '../syntax/nodes.ts';
import { languageOf, parse } from '../syntax/parse.ts';

const { basename, dirname, join } = posix;

interface Project {
  files: Set<string>;
  read(path: string): Promise<string>;
}

const MAX_FILES = 200;
const INDEX = /(^|\/)(index\.\w+|__(init|main)__\.py)$/;
const EXTENSIONS = ['ts', 'tsx', 'js', 'jsx', 'mjs', 'cjs', 'mts', 'cts'];
const THIRD_PARTY = /(^|\/)(node_modules|vendor|site-packages)\//;

const manifestSchema = z.object({
  name: z.string().optional(),
  main: z.unknown().optional(),
  exports: z.unknown().optional(),
  imports: z.unknown().optional(),
  compilerOptions: z.object({ baseUrl: z.string().optional(), paths: z.unknown().optional() }).optional(),
});

/** Lists the project's source files that tests load, directly or through helpers and files that only pass names on. */
export async function findLoadedSources(
  testPaths: readonly string[],
  listFiles: () => Promise<readonly string[]>,
  read: (path: string) => Promise<string>,
): Promise<string[]> {
  const project = { files: new Set((await listFiles()).filter((path) => !THIRD_PARTY.test(path))), read };
  const reached = new Set(testPaths.filter((path) => project.files.has(path)));
  for (const path of reached) {
    const isTest = testPaths.includes(path) || isVerifierFile(path);
    for (const loaded of await findLoadedBy(project, path, isTest)) if (reached.size < MAX_FILES) reached.add(loaded);
  }
  // A Rust file can be a test and the source at once.
  const isSource = (path: string): boolean =>
    !isVerifierFile(path) && (path.endsWith('.rs') || !testPaths.includes(path));
  return [...reached].filter((path) => languageOf(path) && isSource(path) && !/\.d\.[cm]?ts$/.test(path)).sort();
}

async function findLoadedBy(project: Project, path: string, isTest: boolean): Promise<string[]> {
  const language = languageOf(path);
  if (!isTest && (language === 'go' || language === 'rust')) return [];
  if (language === 'rust') return crateFiles(project, path);
  const text = await project.read(path);
  // A test may also start a program by its path.
  const named = isTest ? (text.match(/[\w./-]+\.(py|[cm]?[jt]s)\b/g) ?? []) : [];
  const found = named
    .flatMap((name) => [join(name), join(dirname(path), name)])
    .filter((each) => project.files.has(each));
  const root = (await parse(path, text))?.root;
  if (!root) return found;
  const nodes = descendants(root);
  if (language === 'go') return findGoFiles(project, path, nodes);
  const passesOn = isTest || INDEX.test(path) || !nodes.some(isFunction);
  if (language === 'python')
    return passesOn ? [...found, ...nodes.flatMap((node) => pythonFiles(project, path, node))] : [];
  for (const node of nodes) {
    const specifier = moduleSpecifier(node);
    const isReExport =
      node.type === 'export_statement' || /^(module\.)?exports\b/.test(field(node.parent, 'left')?.text ?? '');
    if (specifier && (passesOn || isReExport)) found.push(...(await resolveModule(project, path, specifier)));
  }
  return found;
}

function moduleSpecifier(node: SyntaxNode): string | undefined {
  if (/^(import|export)\s+type\b/.test(node.text)) return undefined;
  const loads = isCall(node) && /^(require|import|\w+\.(require|import)Actual)$/.test(dottedName(node));
  const source = loads ? parts(field(node, 'arguments'))[0] : field(node, 'source');
  return source?.type.endsWith('string') ? source.text.slice(1, -1).replace(/\?.*/, '') : undefined;
}

async function resolveModule(project: Project, from: string, specifier: string): Promise<string[]> {
  const isRelative = specifier.startsWith('.');
  const target = join(dirname(from), specifier, '.').replace(/\/$/, '');
  const targets = isRelative ? [target] : [];
  for (const path of project.files) {
    if (!/^(package|[jt]sconfig)\.json$/.test(basename(path)) || (isRelative && dirname(path) !== target)) continue;
    const manifest = manifestSchema.safeParse(parseJsonc(await project.read(path))).data ?? {};
    const { name, main, exports, imports, compilerOptions } = manifest;
    const isOwnName = name !== undefined && `${specifier}/`.startsWith(`${name}/`);
    const subpath = isRelative ? '.' : isOwnName ? `.${specifier.slice(name.length)}` : null;
    const entries =
      subpath === '.'
        ? [...lookUp(exports, '.'), ...strings(main), 'index', 'src/index']
        : subpath
          ? [...lookUp(exports, subpath), subpath]
          : [];
    const aliases = lookUp(compilerOptions?.paths, specifier).map((each) => join(compilerOptions?.baseUrl ?? '', each));
    targets.push(...[...entries, ...lookUp(imports, specifier), ...aliases].map((each) => join(dirname(path), each)));
  }
  return targets.flatMap((each) => moduleFile(project, each) ?? []);
}

/** Looks a key up in a map such as `exports`, whose keys may hold one `*`. */
function lookUp(map: unknown, wanted: string): string[] {
  const entries = typeof map === 'object' && map !== null ? Object.entries(map) : [];
  if (wanted === '.' && !entries.some(([key]) => key.startsWith('.'))) return strings(map);
  return entries.flatMap(([key, value]) => {
    const [start = '', end] = key.split('*');
    if (end === undefined) return key === wanted ? strings(value) : [];
    if (!wanted.startsWith(start) || !wanted.endsWith(end)) return [];
    return strings(value).map((each) =>
      each.replace('*', () => wanted.slice(start.length, wanted.length - end.length)),
    );
  });
}

function strings(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(strings) : [];
}

/** An import names TypeScript by the file that it compiles to, which may lie in a build folder. */
function moduleFile({ files }: Project, target: string): string | undefined {
  const stem = target.replace(/\.[cm]?jsx?$/, '');
  const stems = [stem, stem.replace(/(^|\/)(dist|build|lib|out)(\/(esm|cjs|src))?(?=\/|$)/, '$1src')];
  const candidates = stems
    .flatMap((each) => [each, join(each, 'index')])
    .flatMap((each) => EXTENSIONS.map((extension) => `${each}.${extension}`));
  return [target, ...candidates].find((path) => files.has(path));
}

function pythonFiles({ files }: Project, from: string, node: SyntaxNode): string[] {
  const modules = (importBindings(node) ?? []).flatMap(({ source, imported }) =>
    imported ? [source, source.endsWith('.') ? source + imported : `${source}.${imported}`] : [source],
  );
  if (isCall(node) && /(import_module|__import__|importorskip)$/.test(dottedName(node)))
    modules.push(dottedName(field(node, 'arguments')));
  return modules.flatMap((module) => {
    const dots = /^\.*/.exec(module)?.[0].length ?? 0;
    const roots =
      dots > 0
        ? [join(dirname(from), '../'.repeat(dots - 1))]
        : foldersAbove(from).flatMap((folder) => [folder, join(folder, 'src'), join(folder, 'lib')]);
    const stems = roots.map((root) => join(root, module.slice(dots).replaceAll('.', '/')));
    return stems.flatMap((stem) => [`${stem}.py`, join(stem, '__init__.py')]).find((path) => files.has(path)) ?? [];
  });
}

async function findGoFiles({ files, read }: Project, from: string, nodes: SyntaxNode[]): Promise<string[]> {
  const root = foldersAbove(from).find((folder) => files.has(join(folder, 'go.mod')));
  const module = root && /^module\s+"?([^\s"]+)/m.exec(await read(join(root, 'go.mod')))?.[1];
  const imported = nodes
    .flatMap((node) => importBindings(node) ?? [])
    .flatMap(({ source }) =>
      module && `${source}/`.startsWith(`${module}/`) ? join(root, `.${source.slice(module.length)}`) : [],
    );
  const folders = new Set([dirname(from), ...imported]);
  return [...files].filter((path) => /(?<!_test)\.go$/.test(path) && folders.has(dirname(path)));
}

function crateFiles({ files }: Project, from: string): string[] {
  const root = foldersAbove(from).find((folder) => files.has(join(folder, 'Cargo.toml'))) ?? '.';
  return [...files].filter((path) => path.endsWith('.rs') && path.startsWith(join(root, 'src/')));
}

/** Lists the folders that hold a path, from the nearest to the root. */
function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === '.' || folder === '/' ? ['.'] : [folder, ...foldersAbove(folder)];
}
