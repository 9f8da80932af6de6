// What the words of a heading or an item say about it.

/** The whole text, but for emoji, punctuation and a remark in brackets. */
const oneOf = (words: string): RegExp =>
  new RegExp(
    `^[^\\p{L}\\d]*(?:${words
      .trim()
      .split(/\s*,\s*/)
      .join('|')})(?: \\([^():]*\\))?[^\\p{L}\\d]*$`,
    'iu',
  );

export const FINISHED = oneOf('done, completed?, finished, shipped');
/** Never a task, even with nothing in it. */
export const LIST = oneOf(`
  (?:open )?tasks, task list, to[ -]?do(?:s| list)?, backlog, now, (?:up )?next, later, in progress, doing, someday,
  today, tonight, (?:this|next) (?:week|sprint)`);
/** A group, if it holds anything that could be a task. */
export const GROUP = oneOf(`
  (?:sprint|phase|milestone|week|release|version) v?[\\d.]+, v[\\d.]+, p\\d, (?:high|medium|low)(?: priority)?,
  back[ -]?end, front[ -]?end, bugs, features, chores, ideas, improvements, misc, other`);
/** Beside the tasks, a remark on the whole file. Under one, a part of its text. */
export const REMARK = oneOf(`
  background, context, goals?, overview, intro(?:duction)?, summary, (?:table of )?contents, notes?, links, references,
  resources, see also, legend, conventions, how to use(?: this(?: \\w+)?)?, about this \\w+, out of scope`);
export const CRITERIA = oneOf('acceptance(?: criteria)?, definition of done, done when');
/** Divides one task's text. */
export const PART = oneOf(`
  description, details, problem, requirements, steps(?: to reproduce)?, why, what, how, motivation, approach, solution,
  scope, (?:expected|actual)(?: behaviou?r| results?)?, subtasks, depends on, dependencies, blocked by`);
/** A part under a task, and a task beside one. */
export const TOPIC = oneOf('implementation(?: notes)?, test(?:s|ing| plan), examples?, environment, logs, files');

/** An order to do something. Verbs that are as often nouns, such as "test" and "build", are left out. */
export const ORDER = new RegExp(
  `^[^\\p{L}]*(?:${`add allow bump change convert create delete disable drop enable extract fix handle hide implement
  improve investigate make migrate move prevent refactor remove rename replace rewrite show split update upgrade
  validate write`.replace(/\s+/g, '|')}) `,
  'iu',
);
