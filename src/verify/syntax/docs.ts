import { kindOf } from '../../files/path-kinds.ts';
import { ancestors, descendants, field, type SyntaxNode, type TextEdit } from './nodes.ts';
import { languageOf, parse } from './parse.ts';

/** A doctest is a list of steps that run in order: the `>>>` examples of one docstring, or the lines of one code block. */
export type Doctest = string[];

/** This is something that can have docs: a module, a class, a function, a Rust item, or a whole file of prose. */
export interface Documented {
  /** No other in the same file has this name. */
  name: string;
  /** The docstring or the doc comments, which is empty where there are none. */
  docs: string;
  doctests: Doctest[];
  /** Makes the edit that gives it these docs instead, or none if they are empty. */
  replaceDocs(docs: string): TextEdit;
}

const PYTHON_EXAMPLE = /^([ \t]*)>>> .*(\n(?![ \t]*(>>> |$)).*)*/gm;
const CODE_BLOCK = /^[ \t]*(`{3,}|~{3,})(.*)\n((?:.*\n)*?)(?:[ \t]*\1.*$|(?![\s\S]))/gm;
/** rustdoc runs a block whose fence has only such words. */
const RUSTDOC_WORD =
  /^(|rust|should_panic|no_run|compile_fail|edition\d+|E\d+|test_harness|standalone_crate|ignore-\S+)$/;

/** Lists what can have docs in a Python, Rust or prose file. A text too large to parse is taken to have nothing. */
export async function findDocumented(path: string, text: string): Promise<Documented[]> {
  if (kindOf(path) === 'prose') {
    const doctests = [...pythonDoctests(text), ...rustDoctests(text)];
    return [{ name: '', docs: text, doctests, replaceDocs: (docs) => ({ start: 0, end: text.length, text: docs }) }];
  }
  const root = (await parse(path, text))?.root;
  if (!root) return [];
  const found = languageOf(path) === 'python' ? inPython(root, text) : inRust(root, text);
  // A property's getter and setter share a name, and so do items for different platforms.
  const times = new Map<string, number>();
  return found.map((each) => {
    times.set(each.name, (times.get(each.name) ?? 0) + 1);
    return { ...each, name: `${each.name} ${times.get(each.name)}` };
  });
}

/** Python's doctest does not look inside functions. */
function inPython(root: SyntaxNode, text: string): Documented[] {
  const owners = descendants(root, ({ type }) => type !== 'function_definition').filter(({ type }) =>
    /^(module|(class|function)_definition)$/.test(type),
  );
  return owners.map((owner) => {
    const [first, next] = (field(owner, 'body') ?? owner).children.filter(
      (each) => each.isNamed && each.type !== 'comment',
    );
    const docstring =
      first?.type === 'expression_statement' && first.children[0]?.type === 'string' ? first : undefined;
    const start = first?.start ?? 0;
    const content = /^\w*("""|'''|"|')([\s\S]*)\1$/.exec(docstring?.text ?? '')?.[2] ?? '';
    return {
      name: qualifiedName(owner),
      docs: docstring?.text ?? '',
      doctests: pythonDoctests(content),
      replaceDocs(docs) {
        if (!docstring) return { start, end: start, text: docs && `${docs}${lineBreakAt(text, start) ?? '; '}` };
        return docs || !next
          ? { start, end: docstring.end, text: docs || 'pass' }
          : { start, end: next.start, text: '' };
      },
    };
  });
}

function inRust(root: SyntaxNode, text: string): Documented[] {
  const describe = (name: string, comments: SyntaxNode[], at: number): Documented => {
    const start = comments[0]?.start ?? at;
    const docs = text.slice(start, comments.at(-1)?.end ?? at).trimEnd();
    const markdown = comments.map((comment) => {
      const said = field(comment, 'doc')?.text ?? '';
      return comment.type === 'block_comment' ? said.replace(/^[ \t]*\*(?!\S)/gm, '') : said.trimEnd();
    });
    return {
      name,
      docs,
      doctests: rustDoctests(markdown.join('\n')),
      replaceDocs(fresh) {
        const end = start + docs.length;
        const gap = docs ? (/^\s*/.exec(text.slice(end))?.[0] ?? '') : (lineBreakAt(text, start) ?? '\n');
        return { start, end: docs ? end + gap.length : end, text: fresh && fresh + gap };
      },
    };
  };
  return descendants(root).flatMap((node) => {
    const found: Documented[] = [];
    const inner = node.children.filter((child) => child.type.endsWith('comment') && field(child, 'inner'));
    if (node === root || inner.length > 0) found.push(describe(`${qualifiedName(node)}!`, inner, node.start));
    let lead: SyntaxNode[] = [];
    for (const child of node.children) {
      if (child.type.endsWith('comment') || child.type === 'attribute_item') {
        if (!field(child, 'inner')) lead.push(child);
        continue;
      }
      const comments = lead.filter((each) => field(each, 'outer'));
      if (comments.length > 0 || /_item$|^(macro_definition|enum_variant|field_declaration)$/.test(child.type))
        found.push(describe(qualifiedName(child), comments, (lead[0] ?? child).start));
      lead = [];
    }
    return found;
  });
}

function qualifiedName(node: SyntaxNode): string {
  const label = (each: SyntaxNode): string[] =>
    (each.type === 'impl_item' ? ['trait', 'type'] : ['name']).flatMap((name) => field(each, name)?.text ?? []);
  return [node, ...ancestors(node)].flatMap(label).reverse().join('.');
}

/** Gives the line break and indentation that come before an offset, or undefined if other text does. */
function lineBreakAt(text: string, at: number): string | undefined {
  const lead = text.slice(text.lastIndexOf('\n', at - 1) + 1, at);
  return lead.trim() === '' ? `${text.includes('\r\n') ? '\r\n' : '\n'}${lead}` : undefined;
}

function pythonDoctests(text: string): Doctest[] {
  const steps = [...text.replaceAll('\r\n', '\n').matchAll(PYTHON_EXAMPLE)]
    .map(([example, indent = '']) => example.replaceAll(`\n${indent}`, '\n').trim())
    .filter((example) => !/# *doctest:.*\+SKIP/.test(example));
  return steps.length > 0 ? [steps] : [];
}

function rustDoctests(markdown: string): Doctest[] {
  return [...`${markdown.replaceAll('\r\n', '\n')}\n`.matchAll(CODE_BLOCK)].flatMap(([, , info = '', code = '']) => {
    const words = info.split(/[\s,]+/);
    if (!words.every((word) => RUSTDOC_WORD.test(word))) return [];
    // A line that starts with `#` is hidden from the reader, and runs like any other.
    const lines = code.split('\n').map((line) => line.trim().replace(/^#(\s+|$)/, ''));
    const manner = words.filter((word) => word !== '' && word !== 'rust').join();
    return [[manner, ...lines.filter((line) => line !== '' && !line.startsWith('//'))]];
  });
}
