// Which headings or list items of a Markdown file are its tasks.
import MarkdownIt from 'markdown-it';
import { backlogError } from '../../domain/task/backlog';

/** Lines count from 0, and `end` is the first line after it. */
interface Block {
  type: string;
  start: number;
  end: number;
  /** How many lists and quotes it lies in. */
  depth: number;
  /** For a heading. */
  rank: number;
  text: string;
}

/** A task's part of the file. Its text is the lines from `start` to `end`. */
export interface Passage {
  title: string;
  line: number;
  start: number;
  end: number;
  done: boolean;
}

export interface Outline {
  passages: Passage[];
  /** The lines that are running text, and not code or comments. */
  prose: Set<number>;
}

interface Section extends Block {
  /** The blocks before the first subsection. */
  own: Block[];
  children: Section[];
  /** Where its last subsection ends. */
  until: number;
}

const parser = new MarkdownIt('commonmark');
parser.core.ruler.enableOnly(['normalize', 'block']);

const BOX = /^\[([ xX])\]\s*(?![([])/;
const STRUCK_OUT = /^~~(.+)~~$/;
const FINISHED_GROUP = /^(?:done|completed|finished)\W*$/i;
const LIST_HEADING = /^(?:tasks|to[ -]?dos?|backlog|now|next|later|in progress)\W*$/i;
/** Headings that divide one task's text. Beside the tasks, they are remarks on the whole file. */
const PART =
  /^(?:background|context|description|details|goal|notes?|problem|requirements|steps(?: to reproduce)?|why):?$/i;
const CRITERIA = /^(?:acceptance(?: criteria)?|definition of done|done when):?$/i;

function blocksOf(text: string): Block[] {
  const tokens = parser.parse(text, {});
  return tokens.flatMap(({ type, map, level, tag }, index) => {
    if (!map || type === 'inline') return [];
    // A list item's text is that of the paragraph or heading that opens it.
    const inline = tokens[index + (type === 'list_item_open' ? 2 : 1)];
    const text = inline?.type === 'inline' ? inline.content : '';
    return { type, start: map[0], end: map[1], depth: level, rank: Number(tag.slice(1)), text };
  });
}

function sectionsOf(blocks: Block[], end: number): Section {
  const root: Section = {
    type: 'root',
    start: 0,
    end: 0,
    depth: 0,
    rank: 0,
    text: '',
    own: [],
    children: [],
    until: end,
  };
  const open = [root];
  const innermost = (): Section => open.at(-1) as Section;
  for (const block of blocks) {
    if (block.type !== 'heading_open' || block.depth > 0) {
      if (!['html_block', 'hr'].includes(block.type)) innermost().own.push(block);
      continue;
    }
    while (innermost().rank >= block.rank) (open.pop() as Section).until = block.start;
    const section = { ...block, own: [], children: [], until: end };
    innermost().children.push(section);
    open.push(section);
  }
  return root;
}

function passageOf(text: string, line: number, start: number, end: number, inFinishedGroup: boolean): Passage {
  const title = text.replace(BOX, '').trim();
  const struckOut = STRUCK_OUT.exec(title)?.[1];
  const done = inFinishedGroup || struckOut !== undefined || /x/i.test(BOX.exec(text)?.[1] ?? '');
  return { title: struckOut ?? title, line: line + 1, start, end, done };
}

const itemsOf = ({ own }: Section): Block[] =>
  own.filter(({ type, depth }) => type === 'list_item_open' && depth === 1);
const hasBox = ({ text }: Block): boolean => BOX.test(text);
const isPart = ({ text }: Section): boolean => PART.test(text) || CRITERIA.test(text);
const hasBoxes = (section: Section): boolean => itemsOf(section).some(hasBox);
const hasParts = (section: Section): boolean =>
  !LIST_HEADING.test(section.text) &&
  (section.children.some(({ text }) => CRITERIA.test(text)) ||
    (section.children.length > 0 && section.children.every(isPart) && !hasBoxes(section)));
const hasProse = ({ own }: Section): boolean =>
  own.some(({ type, depth }) => depth === 0 && !type.endsWith('list_open'));

/** `isSetting` tells whether a line sets one of a task's options. */
export function outlineOf(file: string, text: string, isSetting: (line: string) => boolean): Outline {
  const blocks = blocksOf(text);
  const root = sectionsOf(blocks, text.split('\n').length);
  const opensWithSetting = ({ own }: Section): boolean => isSetting(own.find((block) => block.text)?.text ?? '');
  const isTask = (section: Section): boolean => hasParts(section) || opensWithSetting(section);

  // The only heading of the first rank is the file's title, unless nothing under it could be a task.
  const [first] = root.children;
  const hasTitle = root.children.length === 1 && first?.rank === 1 && !isTask(first);
  const title = hasTitle && first.children.length + itemsOf(first).length > 0 ? first : undefined;

  const [groups, leaves, finished] = [[] as Section[], [] as Section[], new Set<Section>()];
  function walk(section: Section): void {
    const holdsOthers = section.children.length > 0 && section.own.length === 0 && !hasParts(section);
    const isGroup = section === root || section === title || holdsOthers || LIST_HEADING.test(section.text);
    (isGroup ? groups : leaves).push(section);
    if (FINISHED_GROUP.test(section.text)) finished.add(section);
    for (const child of section.children) {
      if (finished.has(section)) finished.add(child);
      if (isGroup && (!isPart(child) || hasBoxes(child))) walk(child);
    }
  }
  walk(root);

  const isList = (leaf: Section): boolean => !hasProse(leaf) && !isTask(leaf) && leaf.children.length === 0;
  const open = leaves.filter((leaf) => !finished.has(leaf));
  const listed = open.flatMap(itemsOf);
  const hasItems = [...groups, ...open].some((section) => itemsOf(section).length > 0);
  const headingsAreTasks = !open.every(isList) || (leaves.length > 0 && !hasItems);
  const stray = headingsAreTasks ? groups.flatMap(itemsOf).find(hasBox) : listed.find((item) => !hasBox(item));
  if (stray && (headingsAreTasks || (open.length > 1 && !listed.some(hasBox)))) {
    const rule = 'make every task a heading with a sentence under it, or every task an item with a box: "- [ ] Title"';
    throw backlogError(file, stray.start + 1, `it is unclear whether the headings or the items are the tasks; ${rule}`);
  }

  const passages = headingsAreTasks
    ? leaves.map((leaf) => passageOf(leaf.text, leaf.start, leaf.end, leaf.until, finished.has(leaf)))
    : [...groups, ...leaves].flatMap((section) =>
        itemsOf(section).map(({ text, start, end }) =>
          passageOf(text.split('\n', 1)[0] as string, start, start + 1, end, finished.has(section)),
        ),
      );
  const prose = new Set<number>();
  for (const { type, start, end } of blocks)
    if (type === 'paragraph_open') for (let line = start; line < end; line++) prose.add(line);
  return { passages: passages.sort((a, b) => a.line - b.line), prose };
}
