// Help never asks the daemon: it is wanted most when the daemon is down.
import type { Command } from 'commander';
import { LaybyError } from '../../domain/errors';
import type { SymptomName } from '../../domain/symptoms';
import { isInsideTask } from '../../home/inside-task';
import { action, type Reply } from '../action';
import { SYMPTOMS } from '../help/symptoms';
import { AGENTS_PARAGRAPH, TEST_GUIDE } from '../help/topics';
import { buildProgram, commandAt } from '../main';
import { next, paint, table } from '../terminal';
import { commandName } from '../usage';

const TOPICS = `Topics:
  layby help test       how to run tests so that no result is lost
  layby help symptom    the safe next step when something looks wrong
  layby help agents     a paragraph for AGENTS.md
  layby help --tools    the tools of MCP, "layby call" and the library`;

const prose = (topic: string, text: string, more: object = {}): Reply => ({
  fields: { topic, text, ...more },
  text: () => text,
});

function symptom(name: string): Reply {
  const symptoms = Object.entries(SYMPTOMS).map(([name, { summary }]) => ({ name, summary }));
  if (!name) {
    const list = table(symptoms.map(Object.values));
    return { fields: { topic: 'symptom', symptoms }, text: () => `${list}\n${next('layby help symptom NAME')}` };
  }
  if (!Object.hasOwn(SYMPTOMS, name))
    throw new LaybyError('invalid', `There is no symptom "${name}"; use ${Object.keys(SYMPTOMS).join(', ')}.`);
  const { summary, advice } = SYMPTOMS[name as SymptomName];
  return { ...prose(name, advice), text: () => `${paint('bold', `When ${summary}`)}\n\n${advice}` };
}

async function listTools(): Promise<Reply> {
  const [{ tools }, { factsOf, renderTools }] = await Promise.all([
    import('../../operations/catalog'),
    import('../help/tools'),
  ]);
  const offered = isInsideTask() ? tools.filter(({ agent }) => agent) : tools;
  return { fields: { tools: offered.map(factsOf) }, text: () => renderTools(offered) };
}

/** All that `--help` prints; `helpInformation` would leave out what was added after the options. */
function helpText(command: Command): string {
  const parts: string[] = [];
  command.configureOutput({ writeOut: (text) => parts.push(text) }).outputHelp();
  return parts.join('').trimEnd();
}

/** `task add` is a command and `task_add` a tool; a single word such as `status` may be both. */
async function commandOrTool(words: string[]): Promise<Reply> {
  const topic = words.join(' ');
  const command = commandAt(await buildProgram(words[0]), words);
  const usage = commandName(command) === topic ? helpText(command) : undefined;
  if (usage && !topic) return prose('layby', usage);
  if (usage && words.length > 1) return prose(topic, usage);

  const tool = (await import('../../operations/catalog')).findTool(topic);
  if (tool) {
    const { factsOf, renderTool } = await import('../help/tools');
    const text = (): string => [usage, renderTool(tool)].filter(Boolean).join('\n\n');
    return { fields: { topic, text: usage, tool: factsOf(tool) }, text };
  }
  if (usage) return prose(topic, usage);
  throw new LaybyError('invalid', `There is no command, tool or topic "${topic}".`, { recovery: 'layby help' });
}

export function register(program: Command): void {
  program.addHelpText('after', `\n${TOPICS}`);
  action<{ tools?: boolean }, [string[]]>(
    program
      .command('help [topic...]')
      .description('explain a command, a tool or a topic')
      .option('--tools', 'list the tools'),
    async ([given], { tools }) => {
      const words = given.map((word) => word.toLowerCase());
      if (words[0] === 'symptom' || words[0] === 'symptoms') return symptom(words.slice(1).join('-'));
      if (words.join() === 'test') return prose('test', TEST_GUIDE);
      if (words.join() === 'agents') return prose('agents', AGENTS_PARAGRAPH);
      return tools && words.length === 0 ? listTools() : commandOrTool(words);
    },
  );
}
