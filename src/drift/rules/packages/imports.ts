import { isBuiltin } from 'node:module';
import { isShort } from '../../read/documents.ts';
import type { Block, Sentence, Span } from '../../read/markdown.ts';
import { stanceOfComment, stanceOfSetting, stanceOn, weaker } from '../../read/stance.ts';
import { packageKey } from '../../repository/dependencies.ts';
import type { Ecosystem } from '../../repository/manifests.ts';
import { doubted, type NameSuspect } from '../../suspect.ts';
import { checkPythonModule } from '../commands/modules.ts';
import type { Context } from '../context.ts';
import { isPlaceholder } from '../paths/shape.ts';
import { KNOWN, UNDECLARED } from './known.ts';
import { isDeclared, suspectPackage } from './undeclared.ts';

/** The group is the package, without any path inside it. */
const IMPORTS: [Ecosystem, RegExp][] = [
  ['npm', /(?:^\s*(?:import\b.*|\}) from |^\s*import |\brequire\()['"]((?:@[a-z][\w-]*\/)?[a-z][\w.-]*)['"/]/d],
  ['python', /^\s*(?:from ([a-z][\w.]*) import |import ([a-z][\w.]*)(?: as \w+)?\s*$)/d],
  ['cargo', /^\s*use ([a-z]\w*)::/d],
];
const SHOWN_FILE = /[\w.-]+\.(?:[jt]sx?|py|rs)(?=[`\s"])/;
/** A few lines show how things are done here. More are as often a sketch of what could be. */
const LONGEST_SNIPPET = 8;
const COMMENT = /(?:^|\s)(?:\/\/|#)(.*)/;

/** Returns the packages that a sample of code imports, and that the project does not have. */
export function checkImportsInBlock(block: Block, context: Context): NameSuspect[] {
  let remark = '';
  if (showsMissingFile(block, context)) return [];
  const isSketch = block.lines.length > LONGEST_SNIPPET;
  const isTelling = ({ spellings }: NameSuspect): boolean =>
    isShort(context.document) && spellings.some((name) => KNOWN.has(name));
  const weighed = (suspect: NameSuspect): NameSuspect => (isSketch && !isTelling(suspect) ? doubted(suspect) : suspect);
  return block.lines.flatMap((line) => {
    const comment = COMMENT.exec(line.text);
    if (comment?.index === 0) remark = comment[0];
    const suspects = checkImport(line, context);
    if (suspects.length === 0) return [];
    const own = stanceOfComment(`${block.leads.at(-1)} ${remark} ${comment?.[0]}`);
    return weaker(own, stanceOfSetting(block)) === 'absent' ? [] : suspects.map(weighed);
  });
}

export function checkInlineImports(sentence: Sentence, context: Context): NameSuspect[] {
  return sentence.code.flatMap((span) =>
    checkImport(span, context).filter(() => stanceOn(span, sentence) === 'present'),
  );
}

/** The code of a file that the project does not have is not the project's way of doing things. */
function showsMissingFile({ info, leads }: Block, { checkout }: Context): boolean {
  const [name] = SHOWN_FILE.exec(`${info} ${leads.at(-1)}`) ?? [];
  return name !== undefined && checkout.endingIn(name).length === 0;
}

function checkImport(line: Span, context: Context): NameSuspect[] {
  return IMPORTS.flatMap(([ecosystem, pattern]) => {
    const [start, end] = pattern.exec(line.text)?.indices?.slice(1).find(Boolean) ?? [];
    if (start === undefined) return [];
    const module = { text: line.text.slice(start, end), offset: line.offset + start };
    if (ecosystem === 'npm') return checkPackage(module, ecosystem, context);
    const [top = ''] = module.text.split('.');
    // What Python and Rust import may be part of the language, or go by another name in the manifest.
    if (KNOWN.get(packageKey(top))?.ecosystem === ecosystem) {
      return checkPackage({ ...module, text: top }, ecosystem, context);
    }
    return ecosystem === 'python' ? checkPythonModule(module, 'unless-in-code', context) : [];
  });
}

function checkPackage(name: Span, ecosystem: Ecosystem, context: Context): NameSuspect[] {
  // `@components/Button` is an alias for a folder.
  const isAlias = context.checkout.endingIn(name.text.replace(/^@|\/.*/g, '')).length > 0;
  const isProvided = isBuiltin(name.text) || UNDECLARED.has(name.text) || isDeclared(name.text, context);
  if (isAlias || isProvided || isPlaceholder(name.text)) return [];
  return suspectPackage(name, 'unless-in-code', context, ecosystem).map((each) => ({ ...each, isLoose: true }));
}
