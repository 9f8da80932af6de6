// Which headings or list items of a Markdown file are its tasks.
import MarkdownIt from 'markdown-it';
import { backlogError } from '../../domain/task/backlog';
import { oneLine } from '../../domain/text';
import { CRITERIA, FINISHED, GROUP, LIST, ORDER, PART, REMARK, TOPIC } from './headings';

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
  /** The lines that are running text or headings, and not code or comments. */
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
/** As in "Phase 1: Setup". */
const STAGE_THEME = /^([a-z]+ [\d.]+)(?::| [–—-]) (.+)/i;
const STRUCK_OUT = /^~~(.+)~~$/;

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

const isItem = ({ type }: Block): boolean => type === 'list_item_open';
const hasBox = ({ text }: Block): boolean => BOX.test(text);
const isOpenBox = ({ text }: Block): boolean => BOX.exec(text)?.[1] === ' ';
const isTicked = (block: Block): boolean => hasBox(block) && !isOpenBox(block);
const isOrder = ({ text }: Block): boolean => ORDER.test(text.replace(BOX, ''));
const isNamedGroup = ({ text }: Block): boolean =>
  [LIST, GROUP, FINISHED].some((words) =>
    words.test(text.replace(STAGE_THEME, (all, stage, theme) => (ORDER.test(theme) ? all : stage))),
  );
const isPart = ({ text }: Section): boolean => [PART, CRITERIA, REMARK].some((words) => words.test(text));
const hasProse = ({ own }: Section): boolean =>
  own.some(({ type, depth }) => depth === 0 && !type.endsWith('list_open'));

function itemsIn({ own }: Section, item: Block): Block[] {
  const from = own.indexOf(item) + 1;
  let to = from;
  while ((own[to]?.depth ?? 0) > item.depth) to++;
  return own.slice(from, to).filter(isItem);
}

/** The outermost items. One such as "Backend" stands for those in it. */
function itemsOf(section: Section): Block[] {
  const opened = (item: Block): Block[] => {
    const inner = isNamedGroup(item) && !FINISHED.test(item.text) ? itemsIn(section, item) : [];
    return inner.length > 0 ? inner.filter(({ depth }) => depth === item.depth + 2).flatMap(opened) : [item];
  };
  return section.own.filter((block) => isItem(block) && block.depth === 1).flatMap(opened);
}
const hasItems = (section: Section): boolean => itemsOf(section).length > 0;
const hasBoxes = (section: Section): boolean => itemsOf(section).some(hasBox);

const UNCLEAR = {
  heading:
    'is a task; if so, start its title with a verb such as "Add" or "Fix"; if not, call it "Notes" and put it last, or make it a subheading of its task',
  group:
    'is one task or a group of them; for a group, remove the text under it; for a task, make its subheadings bold text',
  item: 'is a task; make every task a heading with a sentence under it, or every task an item with a box: "- [ ] Title"',
  leftover: 'is still to do, since it lies in a ticked task; tick it too, or move it out as a task of its own',
};

/** `isSetting` tells whether a line sets one of a task's options. */
export function outlineOf(file: string, text: string, isSetting: (line: string) => boolean): Outline {
  const blocks = blocksOf(text);
  const root = sectionsOf(blocks, text.split('\n').length);
  function refuse(block: Block | undefined, doubt: keyof typeof UNCLEAR): void {
    if (!block) return;
    const what = oneLine(block.text.replace(BOX, ''), 60);
    throw backlogError(file, block.start + 1, `it is unclear whether "${what}" ${UNCLEAR[doubt]}`);
  }
  /** It has what only a task has. */
  const isTask = ({ own, children }: Section): boolean =>
    children.some(({ text }) => CRITERIA.test(text)) ||
    isSetting(own.find((block) => block.text)?.text.split('\n', 1)[0] ?? '');
  const seemsTask = (section: Section): boolean =>
    isTask(section) || isOrder(section) || hasBox(section) || /\((?:name|id|after):/i.test(section.text);

  function isGroup(section: Section): boolean {
    const { text, own, children } = section;
    if (section === root || LIST.test(text)) return true;
    const isDescribed =
      seemsTask(section) ||
      (section.rank > 1 && (hasProse(section) || children.some(isPart)) && !isNamedGroup(section));
    const others = children.filter((child) => !isPart(child) && !(isDescribed && TOPIC.test(child.text)));
    // The only heading of the first rank is the file's title, unless nothing under it could be a task.
    if (section.rank === 1 && root.children.length === 1)
      return (
        !isTask(section) &&
        (others.length > 0 ||
          itemsOf(section).some((item) => !isDescribed || !hasProse(section) || hasBox(item) || isOrder(item)))
      );
    if (children.some(({ text }) => CRITERIA.test(text))) return false;
    if (others.length === 0)
      return (
        isNamedGroup(section) && !isTask(section) && hasItems(section) && (hasBoxes(section) || !hasProse(section))
      );
    if (isNamedGroup(section)) return true;
    const holdsTasks = others.some((child) => seemsTask(child) || LIST.test(child.text));
    const isOne = seemsTask(section) || (!holdsTasks && own.length > 0 && others.length < children.length);
    if (isOne === holdsTasks && own.length > 0) refuse(section, 'group');
    return holdsTasks || !isOne;
  }

  const [groups, leaves, remarks] = [[], [], []] as [Section[], Section[], Section[]];
  const finished = new Set<Section>();
  function walk(section: Section, inFinished: boolean): void {
    if (inFinished || FINISHED.test(section.text)) finished.add(section);
    const isAside = isPart(section) && !isTask(section) && !section.children.some(seemsTask);
    const kind = isAside ? (hasBoxes(section) ? groups : remarks) : isGroup(section) ? groups : leaves;
    kind.push(section);
    if (kind === groups) for (const child of section.children) walk(child, finished.has(section));
  }
  walk(root, false);

  const isOpen = (section: Section): boolean => !finished.has(section);
  const [open, openGroups] = [leaves.filter(isOpen), groups.filter(isOpen)];
  const isList = (leaf: Section): boolean =>
    !hasProse(leaf) && !isTask(leaf) && (!seemsTask(leaf) || (hasBoxes(leaf) && itemsOf(leaf).every(isOrder)));
  const listed = [...openGroups, ...open].flatMap(itemsOf);
  const headingsAreTasks = !open.every(isList) || (leaves.length > 0 && ![...groups, ...open].some(hasItems));
  const doubtful = open.filter((leaf) => !seemsTask(leaf));

  let passages: Passage[];
  if (headingsAreTasks) {
    const lists = [...openGroups, ...doubtful.filter(isList)];
    const strays = (section: Section): Block[] =>
      itemsOf(section).filter((item) =>
        groups.includes(section)
          ? isOpenBox(item) || (!hasBox(item) && (!hasProse(section) || (section.rank > 1 && isNamedGroup(section))))
          : isOpenBox(item) || (isOrder(item) && doubtful.length === open.length),
      );
    refuse(lists.flatMap(strays)[0], 'item');
    // Beside a group of tasks, a heading is as likely an empty group or a remark.
    const besideGroups = openGroups.flatMap(({ children }) =>
      children.some((child) => openGroups.includes(child) && child.children.length > 0)
        ? children.filter((child) => doubtful.includes(child))
        : [],
    );
    refuse(
      besideGroups.find(({ own }) => own.length > 0),
      'heading',
    );
    for (const leaf of open) if (isTicked(leaf) && !hasProse(leaf)) refuse(itemsOf(leaf).find(isOpenBox), 'leftover');
    passages = leaves
      .filter((leaf) => !besideGroups.includes(leaf))
      .map((leaf) => passageOf(leaf.text, leaf.start, leaf.end, leaf.until, finished.has(leaf)));
  } else {
    const underHeadings = open.flatMap(itemsOf);
    if (open.length > 1 && !underHeadings.some((item) => hasBox(item) || isOrder(item)))
      refuse(underHeadings[0], 'item');
    // Plain items in an introduction, where the tasks have boxes.
    const introduction = openGroups.find((group) => group.children.length > 0 && hasProse(group) && !hasBoxes(group));
    if (introduction && listed.some(hasBox)) refuse(itemsOf(introduction)[0], 'item');
    passages = [...groups, ...leaves].flatMap((section) =>
      itemsOf(section).map((item) => {
        if (isTicked(item) && isOpen(section)) refuse(itemsIn(section, item).find(isOpenBox), 'leftover');
        const { text, start, end } = item;
        return passageOf(text.split('\n', 1)[0] as string, start, start + 1, end, finished.has(section));
      }),
    );
  }
  passages.sort((a, b) => a.line - b.line);

  // Remarks stand before or after the tasks. Any other section could be a task, and is not left out in silence.
  const first = passages[0]?.line ?? 0;
  const mayBeTask = ({ text, start, rank }: Section): boolean =>
    REMARK.test(text)
      ? headingsAreTasks && start >= first && open.some((leaf) => leaf.rank === rank && leaf.start > start)
      : headingsAreTasks || start >= first;
  refuse(remarks.filter(isOpen).find(mayBeTask), 'heading');

  const prose = new Set<number>();
  for (const { type, start, end } of blocks)
    if (type === 'paragraph_open' || type === 'heading_open')
      for (let line = start; line < end; line++) prose.add(line);
  return { passages, prose };
}
