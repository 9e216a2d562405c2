import { readFileSync } from 'node:fs';
import { Argument, type Command, Option } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import { type FeatureView, statusView } from '../../core/view/status.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { packageFile } from '../../files/package.ts';
import { findProject } from '../../files/project.ts';
import { needsPerson, takesApproval } from '../../views/overview.ts';
import { type Catalog, define } from '../define.ts';
import { print } from '../terminal/output.ts';

interface Choice {
  value: string;
  description: string;
}

const isUnfinished = ({ state }: FeatureView): boolean => state !== 'passing';

const ACCEPTS: Record<string, (feature: FeatureView) => boolean> = {
  retry: needsPerson,
  approve: takesApproval,
  reject: takesApproval,
  undo: ({ commit }) => commit !== null,
  fix: ({ commit }) => commit !== null,
  note: isUnfinished,
  block: isUnfinished,
};
const TAKE_SUGGESTIONS = ['approve', 'reject', 'show'];

export function register(program: Command, _name: string, catalog: Catalog): void {
  define(program, 'completion', 'Print the script that completes commands, flags and feature ids in your shell', [
    'eval "$(ctxd completion bash)"',
    'eval "$(ctxd completion zsh)"',
    'ctxd completion fish > ~/.config/fish/completions/ctxd.fish',
  ])
    .addArgument(new Argument('<shell>', 'your shell').choices(['bash', 'zsh', 'fish']))
    // The scripts call back with it, and with the words typed so far, so they never go out of date.
    .addOption(new Option('--suggest').hideHelp())
    .allowExcessArguments()
    .action(async (shell: string, { suggest }: { suggest?: boolean }, { args }: Command) => {
      const words = args.slice(1);
      if (suggest) {
        for (const { value, description } of await listChoices(catalog, words))
          print(`${value}\t${oneLine(description, 70)}`);
      } else if (words.length > 0) {
        throw new UsageError(`"${oneLine(words.join(' '))}" is too much. Run \`ctxd completion ${shell}\`.`);
      } else process.stdout.write(readFileSync(packageFile('config', 'completion', `ctxd.${shell}`)));
    });
}

/** Lists what the last of the words after `ctxd` could become. An empty list leaves it to the shell, which offers files. */
export async function listChoices(catalog: Catalog, words: string[]): Promise<Choice[]> {
  const [name, ...typed] = words.slice(0, -1);
  const current = words.at(-1) ?? '';
  const choices =
    name === undefined || name === 'help'
      ? await commandChoices(catalog, current)
      : await argumentChoices(await catalog.load(name), typed, current);
  return choices.filter(({ value }) => value.startsWith(current));
}

async function commandChoices(catalog: Catalog, start: string): Promise<Choice[]> {
  if (start.startsWith('-')) return ['--help', '--version'].map(bare);
  // Only the commands that match are loaded, for their descriptions.
  const matching = await Promise.all(catalog.names.filter((name) => name.startsWith(start)).map(catalog.load));
  return matching.flatMap((command) => (command ? described(command) : []));
}

async function argumentChoices(named: Command | undefined, typed: string[], current: string): Promise<Choice[]> {
  if (!named) return [];
  let command = named;
  let position = 0;
  let awaitsValue: Option | undefined;
  for (const word of typed) {
    const inner: Command | undefined = command.commands.find((each) => each.name() === word);
    if (awaitsValue) awaitsValue = undefined;
    else if (word.startsWith('-')) awaitsValue = optionWithValue(command, word);
    else if (inner) command = inner;
    else position++;
  }
  if (awaitsValue) return optionValues(awaitsValue);
  if (current.startsWith('-')) return flags(command, current);
  if (command.commands.length > 0) return command.commands.map(described);

  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  if (argument?.argChoices) return argument.argChoices.map(bare);
  const values = await loadValues(argument?.name(), named.name());
  return values.filter(({ value }) => !typed.includes(value));
}

async function flags(command: Command, current: string): Promise<Choice[]> {
  const [flag = '', value] = current.split('=');
  const option = optionWithValue(command, flag);
  if (option && value !== undefined) {
    return (await optionValues(option)).map((choice) => ({ ...choice, value: `${flag}=${choice.value}` }));
  }
  const visible = command.createHelp().visibleOptions(command);
  return visible.flatMap(({ long, description }) => (long ? { value: long, description } : []));
}

async function optionValues(option: Option): Promise<Choice[]> {
  if (option.argChoices) return option.argChoices.map(bare);
  // `--id` names a feature that does not exist yet.
  if (option.long === '--id') return [];
  return loadValues(option.flags.endsWith('<id>') ? 'id' : option.name());
}

async function loadValues(kind: string | undefined, commandName = ''): Promise<Choice[]> {
  if (kind === 'agent') {
    const { loadTeam } = await import('../../team/load.ts');
    return loadTeam(findProject().root).team.agents.map(({ name, cli }) => ({ value: name, description: cli }));
  }
  if (kind !== 'id' && kind !== 'ids') return [];
  const { state, daemon } = await observe(findProject());
  const { features, suggestions } = statusView(state, daemon);
  const accepted = [
    ...features.filter(ACCEPTS[commandName] ?? Boolean),
    ...(TAKE_SUGGESTIONS.includes(commandName) ? suggestions : []),
  ];
  return accepted.map(({ id, behavior }) => ({ value: id, description: behavior }));
}

function optionWithValue({ options }: Command, flag: string): Option | undefined {
  return options.find(({ long, short, required }) => required && (long === flag || short === flag));
}

function described(command: Command): Choice {
  return { value: command.name(), description: command.description() };
}

function bare(value: string): Choice {
  return { value, description: '' };
}
