// `npm run generate`: writes the files that are derived from the code. A test fails while one is out of date.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import * as z from 'zod';
import { buildProgram } from '../src/cli/program.ts';
import { packageFile } from '../src/files/package.ts';
import { TeamFile } from '../src/team/schema.ts';

type Schema = z.core.JSONSchema.JSONSchema;

const NOTICE = '<!-- Written by `npm run generate`. Change the source instead. -->';

export async function generatedFiles(): Promise<Record<string, string>> {
  const schema = z.toJSONSchema(TeamFile, {
    io: 'input',
    // zod leaves out the default of a key whose value is tidied first, as the case-insensitive choices are.
    override({ zodSchema, jsonSchema }) {
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
    },
  });
  return {
    'config/team.schema.json': `${JSON.stringify({ title: '.claude-team.json', ...schema }, null, 2)}\n`,
    'docs/team-file.md': teamFilePage(schema),
    'docs/commands.md': commandsPage(await buildProgram()),
  };
}

function teamFilePage(schema: Schema): string {
  return `${NOTICE}

# The team file

\`.claude-team.json\` lies at the top of your checkout, and \`ctxd init\` writes a first one. Every key is optional. Other
tools' keys are ignored, and a near miss of one of these gets a warning. Comments and trailing commas are allowed. A running
daemon picks up a change before its next step. The JSON Schema is [config/team.schema.json](../config/team.schema.json).

| Key | Values | Default | Meaning |
| --- | --- | --- | --- |
${keyRows(schema, '').join('\n')}
`;
}

function keyRows({ properties = {} }: Schema, prefix: string): string[] {
  return Object.entries(properties as Record<string, Schema>).flatMap(([name, schema]) => {
    const items = schema.items as Schema | undefined;
    const object = [schema, ...(schema.anyOf ?? [])].find((each) => each.properties);
    if (object) return keyRows(object, `${prefix}${name}.`);
    if (items?.properties) return keyRows(items, `${prefix}${name}[].`);
    const named = schema.additionalProperties as Schema | undefined;
    if (named?.properties) return keyRows(named, `${prefix}${name}.NAME.`);
    const standard =
      schema.default === undefined
        ? schema['x-detected']
          ? '[detected](detection.md)'
          : ''
        : `\`${JSON.stringify(schema.default)}\``;
    return `| \`${prefix}${name}\` | ${valuesOf(schema)} | ${standard} | ${schema.description ?? ''} |`;
  });
}

function valuesOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(', ');
  if (schema.anyOf) return schema.anyOf.map(valuesOf).join(' or ');
  return schema.type === 'array' ? `list of ${valuesOf(schema.items as Schema)}` : [schema.type].flat().join(' or ');
}

function commandsPage(program: Command): string {
  return `${NOTICE}

# Commands

Commands work from any folder of the repository, whether or not the daemon runs. A bare \`ctxd\` is \`ctxd status\`. Data goes
to stdout and everything else to stderr.

| Exit code | Meaning |
| --- | --- |
| 0 | Done |
| 1 | ctxd or its surroundings failed |
| 2 | Bad usage, config or input. Nothing changed |
| 3 | It ran, and the answer is no: features are left, a verifier is red, findings block, or there is drift |

${leafCommands(program).map(commandSection).join('\n')}`;
}

export function leafCommands(command: Command): Command[] {
  return command.commands.length === 0 ? [command] : command.commands.flatMap(leafCommands);
}

export function helpOf(command: Command): string {
  let help = '';
  command.configureOutput({
    writeOut: (text) => (help += text),
    getOutHelpWidth: () => 110,
    getOutHasColors: () => false,
  });
  command.helpOption(false).outputHelp();
  return help.trim();
}

function commandSection(command: Command): string {
  const name = command.parent?.parent ? `${command.parent.name()} ${command.name()}` : command.name();
  return `## ${name}\n\n\`\`\`text\n${helpOf(command)}\n\`\`\`\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, content] of Object.entries(await generatedFiles())) writeFileSync(packageFile(path), content);
}
