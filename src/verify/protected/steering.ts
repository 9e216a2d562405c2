import type { Agent } from '../../core/schema/agent.ts';
import type { Team } from '../../core/team.ts';
import { pathsNamedIn } from '../named-files.ts';

/** Agent CLIs obey these files without being asked to read them. */
export const STEERS_AGENTS =
  /(^|\/)((CLAUDE|AGENTS?|GEMINI)(\.\w+)?\.md|\.mcp\.json|opencode\.jsonc?|\.(cursor|windsurf|cline)rules|copilot-instructions\.md)$|(^|\/)\.(claude|codex|gemini|opencode|agents|cursor|kiro|github\/(instructions|agents|prompts))(\/|$)/i;

/** A CI service, git or a shell runs these later, with a person's rights. */
export const RUNS_LATER =
  /^(\.(github|gitea|forgejo)\/(workflows|actions)|\.(circleci|buildkite|woodpecker|gitlab\/ci|ci|devcontainer))\/|^(\.(gitlab-ci|travis|drone|woodpecker|appveyor)|azure-pipelines|bitbucket-pipelines)\.ya?ml$|(^|\/)(Jenkinsfile|binding\.gyp|pre-(commit|push|rebase)|(prepare-)?commit-msg|post-(checkout|commit|merge)|\.envrc|\.?lefthook(-local)?\.\w+|\.pre-commit-config\.ya?ml|\.vscode\/tasks\.json|\.(huskyrc|lintstagedrc|simple-git-hooks)[.\w]*)$|(^|\/)\.(husky|git-?hooks|hooks)\//;

const PYTHON_DATA = /"""[\s\S]*?"""|'''[\s\S]*?'''|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|#.*/g;
const PYTHON_CODE = /^[ \t]*(from|import) .*|[\w.]+(?=\s*\()|\bcmdclass\b/gm;

/**
 * Says whether an edit changes what is run when the package is installed or built. A `setup.py` is also a manifest, so its
 * version and dependencies are free, and only a new import or call counts.
 */
export async function changesInstallScript(path: string, readTexts: () => Promise<[string, string]>): Promise<boolean> {
  if (!/(^|\/)(build\.rs|setup\.py)$/.test(path) || /(^|\/)src\//.test(path)) return false;
  const [before, after] = await readTexts();
  if (path.endsWith('.rs')) return /\bfn main\b/.test(after);
  const listCode = (text: string): string[] => text.replace(PYTHON_DATA, '').match(PYTHON_CODE) ?? [];
  const times = (list: string[], item: string): number => list.filter((each) => each === item).length;
  const [old, fresh] = [listCode(before), listCode(after)];
  return /\b(setuptools|distutils)\b/.test(after) && fresh.some((item) => times(fresh, item) > times(old, item));
}

/** These words stand before the script that a command line runs. */
const INTERPRETER = /^((.*\/)?(env|exec|(ba|z|da)?sh|node|npx|tsx|bun|deno|uv|run|python[\d.]*|ruby|perl)|-.*|\w+=.*)$/;

/** Lists the files of the repository that an agent runs, or takes its settings from. */
export function programPaths({ command, args }: Agent): string[] {
  const words = [...(command ?? []), ...args];
  const settings = words.filter(
    (word, at) => /^--\S/.test(words[at - 1] ?? word) && /^\S+\.(json|toml|ya?ml|md|txt)$/.test(word),
  );
  return [...scriptRunBy(command ?? []), ...settings.flatMap(pathsNamedIn)];
}

/** Lists the programs and folders that the team file has ctxd run or obey. */
export function steeringPaths({ agents, autoCritic, notify, context }: Team): string[] {
  const scripts = [notify.command, context.command].flatMap((line) => scriptRunBy([line ?? '']));
  return [...agents.flatMap(programPaths), ...scripts, ...autoCritic.skillFolders];
}

/** A word with spaces is a shell line, as after `sh -c`. Whatever a script goes on to name is its data. */
function scriptRunBy(argv: readonly string[]): string[] {
  const script = argv
    .flatMap((word) => (/\s/.test(word) ? word.trim().split(/\s+/) : word))
    .find((word) => !INTERPRETER.test(word));
  return script && /[/.]/.test(script) ? pathsNamedIn(script).filter((path) => path !== '.') : [];
}
