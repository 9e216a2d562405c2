import { UsageError } from '../core/errors.ts';
import { REDACTED, Redactor, spellings } from '../core/redact.ts';
import type { Command } from '../core/schema/command.ts';
import type { Team } from '../core/team.ts';
import { listed, oneLine } from '../core/text.ts';
import type { Project } from '../files/project.ts';
import type { Env } from '../process/run.ts';
import { isOnTarget } from './added.ts';
import { loadRedactor } from './known.ts';

/** A command was typed in this checkout and with these variables, which need not be the daemon's. */
export interface Caller {
  root: string;
  env: Env;
}

interface Surroundings {
  project: Project;
  caller: Caller;
  target: string | undefined;
  loadTeam(): Promise<Team>;
  warnings: string[];
}

/** Only people and agents read these fields of a command. */
const PROSE = new Set(
  'behavior notes note reason answers requirement instruction intent context title source'.split(' '),
);
/** ctxd runs or matches these fields, so redacting one would change what is verified. */
const EXACT = new Set(['verification', 'expect']);

/**
 * Keeps the known secrets that a person types out of the journal, and so out of all that is made from it. Prose is
 * redacted. A check that holds one is refused, since a later daemon may give the variable another value.
 */
export async function withoutTypedSecrets<Typed extends Command>(command: Typed, around: Surroundings): Promise<Typed> {
  const json = JSON.stringify(command);
  if (![...PROSE, ...EXACT].some((key) => json.includes(`"${key}":`))) return command;
  const redactor = await loadAllSecrets(around);
  // Copying a long task list field by field takes a tenth of its import, and hardly any holds a secret.
  const isWritten = (spelling: string): boolean => json.includes(JSON.stringify(spelling).slice(1, -1));
  const typed = redactor.known
    .map(([name, value]) => ({ name, value, written: spellings(value).filter(isWritten) }))
    .filter(({ written }) => written.length > 0);
  if (typed.length === 0) return command;

  const redacted = new Set<string>();
  const checks = new Map<(typeof typed)[number], string>();
  const rewritten = rewriteTexts(command, (text, isExact) => {
    for (const secret of typed.filter(({ written }) => written.some((each) => text.includes(each)))) {
      if (!isExact) redacted.add(secret.name);
      else if (!checks.has(secret)) checks.set(secret, text);
    }
    return isExact ? text : redactor.withoutKnown(text);
  });
  for (const [{ name, value }, check] of checks) {
    // A password for development may be the project's name, which honest commands hold too.
    if (await isOnTarget(value, { cwd: around.project.root }, around.target ?? 'HEAD')) continue;
    throw refusal(redactor.withoutKnown(check), name);
  }
  if (redacted.size > 0) around.warnings.push(`The value of ${listed([...redacted])} is stored as ${REDACTED}.`);
  return rewritten;
}

async function loadAllSecrets({ project, caller, loadTeam }: Surroundings): Promise<Redactor> {
  const team = await loadTeam();
  const checkouts = caller.root === project.root ? [project] : [project, { ...project, root: caller.root }];
  const redactors = await Promise.all(checkouts.map((each) => loadRedactor(each, team)));
  return new Redactor(
    caller.env,
    team,
    redactors.flatMap(({ known }) => known),
  );
}

function rewriteTexts<Data>(data: Data, rewrite: (text: string, isExact: boolean) => string): Data {
  const visit = (value: unknown, key: string): unknown => {
    if (typeof value === 'string') return PROSE.has(key) || EXACT.has(key) ? rewrite(value, EXACT.has(key)) : value;
    if (Array.isArray(value)) return value.map((each) => visit(each, key));
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, visit(each, name)]));
  };
  return visit(data, '') as Data;
}

function refusal(check: string, name: string): UsageError {
  const variable = /^\w+(?=$|'s password$)/.exec(name)?.[0] ?? 'NAME';
  return new UsageError(
    `\`${oneLine(check)}\` holds the value of ${name}, and ctxd stores no secret. Nothing was changed. ` +
      `Have the command read "$${variable}" instead, and put the whole of it in single quotes, so that your shell leaves that alone. ` +
      "A check gets the daemon's variables; list a model's key or a database's URL in workspace.passEnv.",
  );
}
