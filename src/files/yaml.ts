import { parse } from 'yaml';
import { messageOf, UsageError } from '../core/errors.ts';

/** Parses YAML, of which JSON is a part. An error names the line. */
export function parseYaml(text: string, name: string): unknown {
  try {
    return parse(text, { logLevel: 'error' });
  } catch (error) {
    const cause = messageOf(error).split('\n')[0]?.replace(/:$/, '');
    throw new UsageError(`${name} is not valid YAML: ${cause}. Fix it and run the command again.`);
  }
}
