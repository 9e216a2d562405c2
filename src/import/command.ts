/**
 * Tells a command from a sentence. A shell cannot: `set the title and look` and `test login` both exit 0, and would pass
 * a feature that does not exist. So a text counts only if some part of it can check something, and no part is prose.
 */

const words = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

/** A test runner or a linter checks something even with no argument. */
const RUNNERS = words(`
  ava bats behave biome busted ctest cucumber eslint flake8 golangci-lint jasmine jest make mocha mypy ninja nox pest
  phpstan phpunit prove py.test pyright pytest rake rspec rubocop staticcheck svelte-check tox tsc vitest vue-tsc`);
/** A tool takes plain words as arguments. Alone, the word only names it, and many tools then exit 0. */
const TOOLS = words(`
  Rscript ansible-playbook astro bash bazel black buck2 bun bundle bunx cabal cargo clang clojure cmake cmp composer
  conda corepack coverage ctxd curl cypress dart dash dbt deno docker docker-compose dotnet dune egrep elixir fgrep
  flutter g++ gcc gleam gradle grep hatch helm hugo hurl java javac jq julia just k6 kubectl lein lua mage meson mise
  mix mvn newman next ng nim nix node npm npx nx pdm perl php pip pipenv pipx pixi playwright pnpm pnpx podman poetry
  pre-commit prettier psql pwsh pylint python rails rebar3 redis-cli rg ruby ruff rustc sbt sh shellcheck sqlite3 stack
  swift task terraform ts-node tsx turbo uv uvx vite wget xcodebuild yarn yq zig zsh`);
/** A program that reads files checks something only where every argument is an option, a path or quoted. */
const READERS = words('awk cat diff ls sed stat');
/** A helper prepares or prints, and succeeds whatever the product does. */
const HELPERS = words(`
  : alias bg break cd chmod clear continue cp date declare echo eval export fg hash jobs kill ln local mkdir mv popd
  printf pushd pwd read readonly return rm set shift sleep sync tee times touch trap type ulimit umask unset wait yes`);
/** A keyword or a wrapper comes before the command that counts. */
const PREFIXES = words('! { . command do elif else env exec if nice nohup source sudo then time timeout until while');
const CLOSERS = words('} done esac fi');
const TAKES_TEXT = words('echo printf');
const TAKES_PATTERN = words('egrep fgrep grep rg');
const INSTRUCTIONS = words('call check click confirm ensure execute manual manually open run try use verify visit');
/**
 * Unquoted, such a word belongs to a sentence. Words that also name targets, such as `all`, `check` and `clean`, are
 * absent.
 */
const SENTENCE_WORDS = words(`
  after an and appear appears are at be before but by can certain contains correctly displays does each every exists
  exits fail fails for from gives green has have if in into is it its look looks manually matches must no not of on or
  outputs pass passed passes passing prints produces properly renders reports responds returns runs see should shows so
  still succeed succeeds successfully sure than that the then there these this to until via was we when which while will
  with without work works you your`);
/** No command has more plain words than this in a row. */
const MAX_PLAIN_WORDS = 5;

const GO_COMMAND = /^(?:test|build|vet|run|tool|mod|generate|fmt|list|-C)$/;
const OPTION = /^--?[A-Za-z]/;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
/** Matches a path to a program, but not `n/a` or the route `/api/users`. */
const PROGRAM_PATH =
  /^(?:\.{1,2}\/|~\/|\$)|(?:^|\/)(?:\.?s?bin|scripts?|tools)\/.|\/[^/]*\.(?:\w{0,2}sh|bats|py|rb|pl)$/;
const PATH_OR_VALUE = /[/*$"]|\.\w|^\.+$/;

/** Quoted text, substitutions, escapes and comments hold what would otherwise be misread as words and operators. */
const OPAQUE = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"|(?<!\S)#[^\n]*/gs;
const SUBSTITUTION = /[$<]\((?:[^()]|\([^()]*\))*\)|\$\{[^{}]*\}|(?<=[\s=])`[^`]*`/g;
const HERE_DOCUMENT = /<<-? ?(['"]?)(\w+)\b\1([^\n]*)(?:\n.*?(?:\n\t*\2(?=\n|$)|$))?/s;
/** Arrows, remarks in brackets, comparisons and stray quotes are how people write down what they expect. */
const REMARK = /[-=]>|[\w"/.] +\((?!\))|[<>]=? *\d+(?:\.\d+)?(?:%|m?s)?(?:\s|$)|['`]/;
const REDIRECTION = /(?:(?<!\S)[\d&])?[<>]+&? *[^\s;&|()]+/g;
const OPERATOR = /(&&\s*|\|\|?\s*|[;&\n()])/;
/** A text is judged by this much of it, which bounds the time that the patterns take. */
const JUDGED_CHARACTERS = 64 * 1024;

/** `unknown` is a program that ctxd has never heard of, with nothing to show that it is one. */
type Verdict = 'check' | 'helper' | 'unknown' | 'prose';

export function looksLikeCommand(text: string): boolean {
  const script = masked(text.trim().slice(0, JUDGED_CHARACTERS));
  if (REMARK.test(script)) return false;
  const parts = script.replace(REDIRECTION, ' ').split(OPERATOR);
  let checks = false;
  for (let index = 0; index < parts.length; index += 2) {
    const verdict = judgeSimpleCommand(parts[index]?.match(/[^ \t]+/g) ?? []);
    // Prose has semicolons and line breaks too, but hardly pipes.
    const isChained = [parts[index - 1], parts[index + 1]].some((operator = '') => /^(?:&&|\|)/.test(operator));
    if (verdict === 'prose' || (verdict === 'unknown' && !isChained)) return false;
    checks ||= verdict === 'check';
  }
  return checks;
}

/** Returns the text with `"` for each quoted constant, and `$` for whatever the shell expands. */
function masked(text: string): string {
  const mask = (part: string): string => {
    if (part.startsWith('#') || part === '\\\n') return ' ';
    return /^".*[$`]/s.test(part) ? '$' : '"';
  };
  return text
    .replace(HERE_DOCUMENT, '"" $3')
    .replace(OPAQUE, mask)
    .replace(SUBSTITUTION, '$')
    .replace(/\[\[ .{1,500}? \]\]/g, '[ $ ]');
}

function judgeSimpleCommand(all: readonly string[]): Verdict {
  const start = all.findIndex((word, index) => !isPrefix(word, index));
  const [program, ...rest] = start < 0 ? [] : all.slice(start);
  if (program === undefined || TAKES_TEXT.has(program)) return 'helper';
  if (CLOSERS.has(program)) return rest.length === 0 ? 'helper' : 'prose';
  if (program === 'for') return rest[1] === 'in' ? 'helper' : 'prose';
  if (program === 'test' || program === '[') return isCondition(rest) ? 'check' : 'prose';
  if (program === 'true' || program === 'false') return rest.length === 0 ? 'check' : 'prose';
  if (program === 'exit') return /^(?:[1-9]\d*|\$.*)$/.test(rest.join(' ')) ? 'check' : 'helper';

  const pattern = TAKES_PATTERN.has(program) ? rest.findIndex((word) => !OPTION.test(word)) : -1;
  if (readsAsSentence(rest.filter((_word, index) => index !== pattern))) return 'prose';
  return all[0] === 'command' && all[1] === '-v' ? 'check' : judgeProgram(program, rest);
}

/** Variables, keywords and wrappers come before the program, the last with their options and durations. */
function isPrefix(word: string, index: number): boolean {
  return ASSIGNMENT.test(word) || PREFIXES.has(word) || (index > 0 && /^(?:--?[A-Za-z]|\d+[smh]?$)/.test(word));
}

function judgeProgram(program: string, rest: readonly string[]): Verdict {
  const name = program.replace(/(?<=^python|^pip)[\d.]+$/, '');
  if (HELPERS.has(name)) return 'helper';
  if (RUNNERS.has(name) || PROGRAM_PATH.test(program)) return 'check';
  if (TOOLS.has(name)) return rest.length > 0 ? 'check' : 'unknown';
  if (name === 'go') return GO_COMMAND.test(rest[0] ?? '') ? 'check' : 'prose';
  const isOperand = (word: string): boolean => OPTION.test(word) || PATH_OR_VALUE.test(word);
  if (READERS.has(name) && rest.length > 0 && rest.every(isOperand)) return 'check';
  if (!/^[a-z_][\w.+/-]*(?<!\.)$|^"$/.test(name) || INSTRUCTIONS.has(name) || SENTENCE_WORDS.has(name)) return 'prose';
  const isCoined = /\w[-_\d]/.test(name) && rest.some(isOperand);
  return isCoined || rest.slice(0, 3).some((word) => OPTION.test(word)) ? 'check' : 'unknown';
}

/** `test` succeeds for any one word, and for `this != that`. */
function isCondition(all: readonly string[]): boolean {
  const operands = all.filter((word) => word !== '!' && word !== ']');
  if (operands.some((word) => /^-[ao]$/.test(word))) return operands.some((word) => /^-[b-np-z]|\$/.test(word));
  const [first = '', second = ''] = operands;
  const expands = operands.some((word) => word.includes('$'));
  if (operands.length === 1) return expands;
  if (operands.length === 2) return /^-[A-Za-z]$/.test(first);
  return operands.length === 3 && (/^-[a-z]{2}$/.test(second) || (expands && /^[!=]?=$/.test(second)));
}

function readsAsSentence(rest: readonly string[]): boolean {
  let plain = 0;
  return rest.some((word) => {
    plain = /^[A-Za-z]+$/.test(word) && !TOOLS.has(word) && !RUNNERS.has(word) ? plain + 1 : 0;
    const isForeign = /[^\p{ASCII}]/u.test(word) && !PATH_OR_VALUE.test(word);
    const endsClause = /^[A-Za-z]+[,.:!?]$/.test(word);
    return plain > MAX_PLAIN_WORDS || isForeign || endsClause || SENTENCE_WORDS.has(word.toLowerCase());
  });
}
