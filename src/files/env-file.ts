import { basename } from 'node:path';

interface Assignment {
  name: string;
  value: string;
  /** A quoted value may span several lines, and the text has them all. */
  text: string;
}

const ASSIGNMENT = /^\uFEFF?[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*("(?:\\.|[^"\\])*"|'[^']*'|[^\r\n]*)[^\r\n]*/gm;

/** Matches `.env`, `.env.test`, `test.env`, `.envrc` and Cloudflare's `.dev.vars`. */
export function isEnvFile(path: string): boolean {
  return /^\.env(rc)?([.-]|$)|\.env$|^\.dev\.vars/.test(basename(path));
}

export function readAssignments(text: string): Assignment[] {
  return [...text.matchAll(ASSIGNMENT)].map(([whole, name = '', value = '']) => toAssignment(whole, name, value));
}

/** Replaces each assignment with what `rewrite` returns for it, and leaves the rest of the file as it is. */
export function rewriteAssignments(text: string, rewrite: (assignment: Assignment) => string): string {
  return text.replace(ASSIGNMENT, (whole, name: string, value: string) => rewrite(toAssignment(whole, name, value)));
}

function toAssignment(text: string, name: string, written: string): Assignment {
  return { name, value: /^(["'])(.*)\1$/s.exec(written)?.[2] ?? written.replace(/\s+#.*/, '').trim(), text };
}
