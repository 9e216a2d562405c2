import { extname } from 'node:path';
import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';

/**
 * With `filter-comments`, an agent could silence the scan by a comment. `gcp` opens the path on the disk, where a
 * candidate's files are not. What it and `privatekey` find, ctxd's own format for private keys finds too.
 */
const LEFT_OUT = /-(filter-comments|gcp|privatekey)$/;
const config = {
  rules: rules.filter(({ meta }) => !LEFT_OUT.test(meta.id)).map((rule) => ({ id: rule.meta.id, rule })),
};

// The profiler keeps a hundred marks for each file for ever, and searches them all for each new one.
secretLintProfiler.mark = () => {};

/** Returns what secretlint finds. Its own messages quote the secret, so they go no further. */
export async function runSecretlint(path: string, content: string): Promise<{ rule: string; value: string }[]> {
  const source = { content, filePath: path, ext: extname(path), contentType: 'text' } as const;
  const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
  return messages.map(({ ruleId, range, data }) => {
    // Some rules give a range that starts at the variable's name and ends inside the secret.
    const quoted = Object.values(data ?? {}).find(
      (each) => typeof each === 'string' && content.includes(each) && each.length > 16,
    );
    return {
      rule: ruleId.replace(/^.*-rule-/, ''),
      value: typeof quoted === 'string' ? quoted : content.slice(...range),
    };
  });
}
