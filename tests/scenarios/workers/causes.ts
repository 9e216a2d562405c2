/** The words in which `ctxd show` names each kind of cause. */
export const RED = /The verifier `.*` exited with code [1-9]/;
export const NOT_GREEN = /exited with code 0, but that is not green: \w/;
export const BREAKS_EARLIER = /The integration gate `.*` exited with code [1-9]|It breaks the earlier feature/;
export const LOST_TESTS = /tests were removed or skipped/;

export const thrownAway = (path: string) => new RegExp(`pinned files were thrown away: .*${path}`);
export const needed = (path: string) => new RegExp(`pass only with its protected edits \\(.*${path}`);
