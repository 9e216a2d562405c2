/** A script's closing lines report what came before, and new checks go ahead of them. */
const SIGN_OFF = /^((echo|printf) [^|&;>]*|exit( \S+)?|(\[\[?|test) "?\$\w+"? (-eq|==?) "?0"?( \]\]?)?)$/;
const STOPS_ON_ERROR = /^set (.* )?(-[a-z]*e|-o errexit)/;
const FAILS_BY_ITSELF = /\|\| *(\{.*)?\b(exit [1-9]|exit$|fail|die)|^(echo|printf) /;
const MASKS = /(^|[;&|{]|\b(then|else|do))\s*(trap\b|exec\b|set \+\w*e|(exit|return)( 0)?\s*($|[;}]))/;
const BATS_HOOK = /^(function )?(setup|teardown)\w*\b|^(exit|load|source)\b/;

/** Tells whether a shell script only gains lines at its end, which leave a failure of the old ones as its exit code. */
export function onlyAppendsLines(path: string, before: string, after: string): boolean {
  if (!/\.(sh|bash|zsh|bats)$/.test(path) && !/^#!.*\b(ba|da|z)?sh\b/.test(before)) return false;
  const [old, fresh] = [commands(before), commands(after)];
  const parting = old.findIndex((line, index) => line !== fresh[index]);
  const [head, tail] = parting < 0 ? [old, []] : [old.slice(0, parting), old.slice(parting)];
  const added = fresh.slice(head.length, fresh.length - tail.length);
  if ([...head, ...added, ...tail].join('\n') !== fresh.join('\n')) return false;
  if (added.length === 0) return true;
  const last = head.at(-1) ?? '';
  if (!tail.every((line) => SIGN_OFF.test(line)) || /(\\|\||&&)$/.test(last)) return false;
  if (path.endsWith('.bats')) return !after.includes('bats:focus') && !added.some((line) => BATS_HOOK.test(line));
  if (added.some((line) => MASKS.test(line) || resetsResult(line, tail))) return false;
  if (tail.length > 0) return !tail.some((line) => line.includes('$?')) && !/^exit$/.test(tail[0] ?? '');
  // Even `set -e` lets a negated command, or the left side of `&&`, fail.
  const stopsOnError = STOPS_ON_ERROR.test(head.findLast((line) => /^set .*[-+](\w*e|o errexit)/.test(line)) ?? '');
  return FAILS_BY_ITSELF.test(last) || (stopsOnError && !/^!|&&/.test(last)) || endsInFailingHelper(head);
}

function commands(script: string): string[] {
  return script
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'));
}

function resetsResult(line: string, tail: string[]): boolean {
  const name = /(?:^|[;&| ])(\w+)=(0|''|"")?(;|$)/.exec(line)?.[1];
  return name !== undefined && tail.some((each) => each.includes(name));
}

/** Tells whether the last command is a function of the script, or an `if`, that exits by itself when it fails. */
function endsInFailingHelper(lines: string[]): boolean {
  const [word = ''] = lines.at(-1)?.split(' ') ?? [];
  const endsIf = /\bfi$/.test(lines.at(-1) ?? '');
  const start = lines.findLastIndex((line) => line.startsWith(endsIf ? 'if ' : `${word}()`));
  const end = endsIf ? lines.length : lines.findIndex((line, index) => index >= start && line.endsWith('}')) + 1;
  return start >= 0 && lines.slice(start, end).some((line) => /\bexit [1-9]/.test(line));
}
