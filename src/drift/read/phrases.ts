export function words(list: string): Set<string> {
  return new Set(list.split(/\s+/));
}

/** Matches any of the comma-separated phrases, as whole words in any case. A phrase may be a pattern. */
export function phrases(...lists: string[]): RegExp {
  const choices = lists.flatMap((list) => list.split(', '));
  return new RegExp(`(?<![a-z0-9_/-])(?:${choices.join('|')})(?![a-z0-9_/-])`, 'i');
}

/** Matches what any of the patterns does, so that each can have a line and a comment of its own. */
export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join('|'));
}

// By the words below, a text shows that a thing it mentions is not simply there.

export const GONE = phrases(
  'removed, deleted, renamed, replaced, retired, dropped, superseded, migrated, moved, merged into, no longer, gone',
  '(?<!\\bis \\W{0,2})deprecated, refactored (?:into|to|out|from|away), (?:extracted|promoted|carved|lifted) (?:from|out of), (?<=\\ufffc )split into, there was, never commit (?:these|them|it), formerly, former, previously, used to (?:be|live|hold|serve|have|exist), originally, never (?:landed|existed|shipped)',
  "doesn't exist, not exist, not\\W+(?:committed|tracked|checked in|kept|used|configured|set up), untracked, git-?ignored, (?<=\\ufffc )is ignored(?! by), not\\W+a dependency, not in this, (?:is|but) empty, cleaned up",
  '없음, 없다, 없습니다, 삭제, 제거, 복원, 이동, 폐기, 已删除, 已移除, 已废弃, 已迁移, 重命名, 不存在, 未发现, 暂无, 削除, 廃止, 移動',
  '(?:elimin|borr|extra[ií]|remov|mov|apag|renome|renombr|migr)(?:ad|id|d)[oa]s?, não existe\\w*, no existe\\w*, supprimée?s?, entfernt, gelöscht, удал[её]н',
);
/** What follows is gone, and what comes before is not. */
export const SUCCEEDS = phrases('replaces, replacing, supersedes');

export const REFUSED = phrases(
  "no, not, none, never, don't, avoid, without, instead of, rather than, unlike, over, nor, neither, vs(?! code), versus",
  'jamais, pas de, sans, nunca, não, niemals, nicht, keine?, ohne, никогда',
  '❌, 没有, 不要, 禁止, 严禁, (?<=[（(，、而并])非, 不使用, 不需要(?!的), 无需, 不用, 跳过, 避免, (?:rewrite|port|fork) of',
);
/** Korean and Japanese put the refusal after the thing. */
export const REFUSED_AFTER = phrases(
  '사용하지, 쓰지, 만들지, 사용 ?금지, 대신, 미사용, 使わない, 使わず, 使用しない, 使用せず, 使用禁止, ではなく, не подходит, не использу',
);
/** "Never edit X" still takes X to be there. */
export const PROTECTED = phrases(
  'load, edit, modify, touch, change, delete, remove, bypass, skip, forget, break, outside',
);

export const ELSEWHERE = phrases(
  'upstream, sibling, (?:that|another|other|separate|external|their|target|consumer|downstream|original) (?:repo|project)\\w*',
  "user's, users', on the server, in the container, home directory, hosted (?:at|on), lives? there, for consumers, memory file, (?:claude|auto)[ -]memory",
);

export const EXAMPLE = phrases(
  'e\\.g\\.?, eg, ex[.:], examples?, for instance, such as, like, say, sample, hypothetical, the following, imagine',
  'named, naming, file ?names(?::| use| follow), ^\\W*name \\w+, (?:kebab-|snake_|camel|pascal)case, 케이스, 命名, 例, 例如, 如, 示例, 예, 예시, ejemplo, exemplo, exemple, z\\.B\\., например',
);

/** A list that trails off is one of examples. */
export const AND_SO_ON = /^[^();|]*(?:\betc\b|…|, \.\.\.)|^\ufffc? ?(?:等|など|등(?!록))/;

/** Other things than files are written with slashes too. */
export const NOT_FILES = phrases(
  'branch\\w*, routes?, endpoints?, urls?, imports?, methods?, prefix\\w*, labels?, scopes?, packages?',
);
export const BRANCHES = phrases('branch\\w*, 分支, 브랜치, ブランチ');

/** The thing does not exist yet, or need not. */
export const PLANNED = phrases(
  'planned, proposed, todo, tbd, is \\W{0,2}deprecated, (?<=^\\W*)would, (?<=\\| )(?:pending|not started)(?= \\|), only if (?:requested|asked), lazily created, not yet, coming soon, (?:to|will|would|could) be \\w+ed, will (?:contain|hold|live)',
  'if\\s+(?:\\S+\\s+){0,5}(?:exists?|present|needed|missing|available|any|applicable), when (?:present|needed|added)',
  '(?:is|are) (?:an? )?(?:optional|recommended), (?:optional|future)(?=\\W*(?:[):|]|$))',
  '\\([^()]*\\b(?:optional|optionally|future)',
  '\\((?:placeholder|assumed), 🆕',
  '待, 若, 需添加, 需要添加, 计划, 可选, 如有, 如需, 如果存在, 考虑, 予定, 検討, 存在時, (?:存在する|ある)場合, あれば, 必要に応じて',
  '예정, 고려, 필요 ?시, 있으면, 있는 경우, opcional, optionnel, s[ie] exist(?:e|ir), falls vorhanden',
);
/** Such a word makes doubtful only what follows it. */
export const UNCERTAIN = phrases(
  'if using, optional, optionally, future, will, would, could, consider, recommended, suggested, each \\w+ (?:has|gets|needs), 建议, 如果, 每个',
);

/** The reader or a program makes what follows. */
export const AUTHORING = phrases(
  '(?:re)?creat(?:e|ing), reintroduce, writ(?:e|ing), cop(?:y|ies|ied), new, becomes?, rename, extract, implement, put, place, split (?:\\w+ )?into, ✅',
  '创建, 新建, 添加(?= ?$), 作成, crear, criar, créer',
);
export const OUTPUT = phrases(
  'creat(?:es|ed), generat(?:e|es|ed|ing), writ(?:es|ten), sav(?:e|es|ed|ing), produc(?:e|es|ed), outputs?, emits?',
  'scaffolds?, installs?, downloads?, ends? up, 生成, 保存, 输出, 写入, 생성',
);
/** The reader or a program makes what comes before. */
export const MADE = phrases(
  '(?:is|are|gets?|be|auto|when|once)[ -]?(?:\\w+ly )?(?:re)?(?:created|generated|written|built|produced), \\(generated',
  'at runtime, on first, 创建, 生成, 作成, 書き出, 出力, 생성, 만들, 만든다',
);
/** Matches a step of a how-to that changes a file which is already there. */
export const EDITING = phrases('register, update, edit, modify, export, wire, append, extend, see, add \\S.* to');

/** A comment on a line of code disowns the line by such a word. */
export const DISOWNED = phrases(
  "❌, wrong, bad, incorrect, don't, do not, never, avoid, no longer, deprecated, before:",
);
export const SAMPLE = phrases('examples?, e\\.g\\., if (?:configured|using|you)');

export const PAST_SECTION = phrases(
  '^#+\\W*(?:\\w+ )?(?:change ?log|history)\\W*$, (?:recent|latest|previous) (?:changes|updates?), migration notes?',
  '(?:session|progress|work) (?:log|notes|summary|history)',
  "removed, deleted, renamed, anti-?patterns?, don'ts, forbidden, banned, avoid, do not use, 禁止(?:引入|使用), 使用禁止, 사용 ?금지, old (?:name|path), 已删除, 已移除, 已废弃, 削除済み, 삭제된, 제거된, (?:removid|eliminad)[oa]s, 变更记录, 更新日志, 反模式, アンチパターン, 안티 ?패턴",
  // Notes on a release, or on a day's work, are about the past too.
  '^#+\\W*(?:v\\d+\\.\\d+\\.\\d+|20\\d\\d-\\d\\d-\\d\\d)',
);
/** Matches the head of a column of what was, of what is not to be used, or of mere words. */
export const DISOWNED_COLUMN = phrases(
  "old, before, previous, original, legacy, was, not, don't, never, instead of, replaces, bad, wrong, keywords?, triggers?, ❌, 禁止",
);
export const PLAN_SECTION = phrases(
  'planned, proposed, future, roadmap, not yet (?:implemented|built), when adding tests, when ready, if using, suggested, next steps, to (?:create|add|implement)(?=\\W*(?:\\(|$)), recommend\\w+, to ?do, would, will (?:be|look|\\w+ate), steps to complete, (?:sugerid|recomendad)[oa]s?, 推荐, 推奨, 권장, 建议, 待, 计划, 予定, 예정',
  '(?:target|desired|ideal|output|generated) (?:\\w+ )?(?:structure|layout|architecture|files|state)',
  '^#+ what .*(?:generates|generated|creates|scaffolds|produces)',
);
export const EXAMPLE_SECTION = phrases(
  'examples?, sample, template(?=\\W*$), typical, expected, e\\.g\\., naming, file ?name (?:patterns?|formats?), 命名, 네이밍, 명명, 示例, 예시, 例',
  'ejemplos?, exemplos?, exemples?, beispiele?, например',
);
export const FILES_SECTION = phrases(
  'files, structure, layout, modules, architecture, (?:sub)?directories, paths, map, folders, docs, documentation, related, references?, 结构, 文件, 구조, 파일, 構成',
);
export const HOW_TO_SECTION = phrases(
  'add(?:ing)? (?:an? )?new, creat(?:e|ing) (?:an?|new), ^\\W*create, 添加新, 新增, 创建',
);

/** What uses what is drawn with the same lines as folders are. */
export const GRAPH_SECTION = phrases('dependenc\\w+, hierarchy, flow, 依赖关系, 依存関係, 의존성');
/** Such a section gives one layout for many folders, each of which has only some of it. */
export const PATTERN_SECTION = phrases('patterns?(?=\\W*$), \\(target\\)');
export const FOR_EACH = phrases(
  '^\\W*(?:each|every) (?:new )?\\w+ (?:\\w+ )?(?:follows?|has|contains|should|must|uses), 每个',
);
