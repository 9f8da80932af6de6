import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { loadTs } from './load-ts.mjs';

const USAGE = `Usage: npm run chaos -- [--seed N] [--faults N]
       npm run chaos -- --soak MINUTES [--seed N] [--claude --repo PATH]`;
// The soak's standing wait lasts 72 hours at most.
const LONGEST_SOAK = 70 * 60;

function refuse(problem) {
  console.error(`${problem}\n${USAGE}`);
  process.exit(4);
}

function options() {
  const text = { type: 'string' };
  const seed = { ...text, default: String(Date.now() % 100_000) };
  try {
    return parseArgs({ options: { seed, faults: text, soak: text, claude: { type: 'boolean' }, repo: text } }).values;
  } catch (error) {
    return refuse(error.message);
  }
}

/** The pinned CLI, never one on PATH, which may be signed in to a real account. */
function realClaude(path) {
  const bin = resolve('test/real/node_modules/.bin/claude');
  // npm runs a script in the package's folder, wherever it was typed.
  const repo = resolve(process.env.INIT_CWD ?? '.', path);
  if (spawnSync('git', ['ls-remote', '--exit-code', repo, 'HEAD']).status !== 0)
    refuse(`${repo} is not a git repository with a commit.`);
  if (spawnSync(bin, ['--version'], { env: {} }).status !== 0)
    refuse('The pinned claude is not installed. `npm run test:real -- --listTests` installs it.');
  return { bin, repo };
}

async function runSoak({ seed, faults, soak, claude, repo }) {
  const minutes = Number(soak);
  if (faults) refuse('A soak has no --faults.');
  if (minutes < 1 || minutes > LONGEST_SOAK) refuse(`--soak takes from 1 to ${LONGEST_SOAK} minutes.`);
  if (Boolean(claude) !== Boolean(repo)) refuse('--claude and --repo go together.');
  const settings = { minutes, seed: Number(seed), claude: claude && realClaude(repo) };
  return (await loadTs('chaos/soak/soak.ts')).default(settings);
}

async function runFaults({ seed, faults = '500', claude, repo }) {
  if (claude || repo) refuse('--claude and --repo need --soak.');
  return (await loadTs('chaos/index.ts')).default(Number(seed), Number(faults));
}

const given = options();
for (const name of ['seed', 'faults', 'soak'])
  if (!/^\d{1,9}$/.test(given[name] ?? '0')) refuse(`--${name} takes a whole number.`);
if (process.platform !== 'linux') refuse('The chaos run takes its evidence from /proc, so it needs Linux.');
const passed = await (given.soak ? runSoak(given) : runFaults(given));
process.exit(passed ? 0 : 1);
