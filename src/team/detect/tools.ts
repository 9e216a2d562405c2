import type { Gates } from '../../core/schema/outcome.ts';
import type { Ecosystem } from './packages.ts';

export interface Tool {
  name: string;
  stage: keyof Gates;
  ecosystem: Ecosystem | null;
  /** No setup installs this program, so the gate is of use only where it is on the PATH. */
  needs?: string;
}

type Row = [pattern: RegExp, stage: keyof Gates, ecosystem: Ecosystem | null, needs?: string];

/**
 * A pattern is matched from the command's program on, and its first group names the tool. The first row that matches
 * counts.
 */
const TOOLS: Row[] = [
  [/^(playwright test|cypress run|wdio|testcafe)\b/, 'e2e', 'node'],
  [
    /^(vitest|jest|mocha|_mocha|ava|tap|tape|uvu|jasmine|karma|borp|qunit|lab|bun test|ng test)(\s|$)/,
    'integration',
    'node',
  ],
  [/^(node|tsx) (.* )?--test\b/, 'integration', 'node'],
  [
    /^(eslint|oxlint|xo|standard|stylelint|prettier|oxfmt|dprint|biome|knip|tsc|tsgo|tsd|vue-tsc|svelte-check|next lint|astro check|flow)(\s|$)(?!-v$|--version)/,
    'static',
    'node',
  ],
  [/^(pytest|py\.test|unittest|nose2|trial|manage\.py test|hatch test|django test)(\s|$)/, 'integration', 'python'],
  [
    /^(ruff format|ruff|black|isort|flake8|pylint|mypy|pyright|basedpyright|ty check|pyrefly|pycodestyle|pydocstyle|pyflakes)(\s|$)(?!--version)/,
    'static',
    'python',
  ],
  [/^(go test)\b(?!.* -(fuzz|bench|c\b))/, 'integration', 'go'],
  [/^(gotestsum)\b/, 'integration', 'go', 'gotestsum'],
  [/^(go vet)\b/, 'static', 'go'],
  [/^(?:test -z "\$\()?(gofmt)\b/, 'static', 'go'],
  [/^(golangci-lint) run\b/, 'static', 'go', 'golangci-lint'],
  [/^(staticcheck)\b/, 'static', 'go', 'staticcheck'],
  [/^(cargo nextest) run\b/, 'integration', 'cargo', 'cargo-nextest'],
  [/^(cargo test)\b(?!.*--no-run)/, 'integration', 'cargo'],
  [/^(cargo clippy)\b/, 'static', 'cargo', 'cargo-clippy'],
  [/^(cargo fmt)\b/, 'static', 'cargo', 'cargo-fmt'],
  [
    /^(mvn)w? (?!.*-D ?(skipTests|maven\.test\.skip)(?!=false))(.* )?(test|verify|package|install)(\s|$)/,
    'integration',
    'maven',
  ],
  [/^mvnw? (?:.* )?(\S+:(?:check|validate|lint))(\s|$)/, 'static', 'maven'],
  [
    /^(gradle)w? (?!.*-x (test|check))(.* )?(\S*:)?(build|check|test|allTests|jvmTest|test\w*UnitTest)(\s|$)/,
    'integration',
    'gradle',
  ],
  [
    /^gradlew? (?:.* )?(\S*(?:(?:spotless|ktlint|api|ktfmt)Check|detekt|checkstyle\w*|lint\w*))(\s|$)/,
    'static',
    'gradle',
  ],
  [/^(?:rake )?(rubocop|standardrb|standard$|srb tc|steep check|erb_?lint)/, 'static', 'ruby'],
  [/^rails (?:\S+ )*(test:system)/, 'e2e', 'ruby'],
  [/^(rspec|cucumber|rails (?:\S+ )*test\b|rake(?=$| -| (\S+ )*(default|test|spec|ci)\b))/, 'integration', 'ruby'],
  [/^(dotnet test)\b/, 'integration', 'dotnet'],
  [/^(dotnet format|dotnet csharpier)\b/, 'static', 'dotnet'],
];

/** A variable, a package manager's runner, a coverage tool or a path only starts another program. */
const LAUNCHER =
  /^(\w+=("[^"]*"|'[^']*'|\S*) +|(env|time|cross-env|xvfb-run|npx|bunx|uvx|c8|nyc|(npm|pnpm|yarn|bundle) exec|pnpm|yarn( run)?|(uv|poetry|pdm|pipenv|pipx|coverage) run|go tool)( +(--(with|group|extra|python|package|only-group|reporter|source|directory|project) +\S+|-p +\S+|-\S*))* +|python[\d.]*( +-[WX] *\S+| +-[bBIu]+)*( +-I?m)? +|\$\{\w+\}|[^\s"]*\/(?=[\w.-]+(\s|$)))/;

const OBJECTIONS: [pattern: RegExp, reason: string][] = [
  [
    /no test specified|--watch(All)?\b(?!=false| false)|^(vitest (watch|dev)|cypress open)/,
    'never ends or always fails',
  ],
  [
    /(^|\s)(publish\w*|deploy|semantic-release|goreleaser|twine upload|gem push|git push|nuget push)(\s|$)/,
    'publishes',
  ],
  [
    /^(pre-commit|prek) run|\s--(write|fix|apply|autocorrect|auto-correct)(\s|$)|^(prettier|gofmt|gofumpt|goimports) (.* )?-w\b|^rubocop (.* )?-[aA]\b|spotless:?[aA]pply|^(go|dprint) fmt\b|^(jest|vitest) (.* )?(-u|--update\w*)(\s|$)/,
    'rewrites files',
  ],
  [
    /^(ruff format|black|isort|cargo fmt|oxfmt|dotnet format|dotnet csharpier)(?=\s|$)(?!.*(\bcheck\b|--diff|--verify-no-changes|\s-c\b))/,
    'rewrites files',
  ],
  [
    /^(curl|wget|docker|docker-compose|codecov|coveralls|govulncheck|pip-audit|bundler?-audit|lychee|go (install|get)|go run \S+@\S+|pip3? install|cargo (install|audit|deny)|(npm )?audit)(\s|$)|sonar(:sonar|qube)?(\s|$)|coveralls:report/,
    'needs the network',
  ],
];

/** Strips what only launches a command, so that `uv run python -m pytest -q` reads `pytest -q`. */
export function bareCommand(command: string): string {
  const rest = command.replace(LAUNCHER, '');
  return rest === command ? command : bareCommand(rest);
}

export function findTool(command: string): Tool | null {
  const bare = bareCommand(command).replace(/^bun (run )?(?!test)/, '');
  for (const [pattern, stage, ecosystem, needs] of TOOLS) {
    const name = pattern.exec(bare)?.[1];
    if (name) return { name, stage, ecosystem, needs };
  }
  return null;
}

/** Says why a line cannot be a gate, in words that follow "it", or gives null. */
export function findObjection(line: string): string | null {
  const commands = line.split(/&&|\|\|?|;/).map((command) => bareCommand(command.trim()));
  return OBJECTIONS.find(([pattern]) => commands.some((command) => pattern.test(command)))?.[1] ?? null;
}
