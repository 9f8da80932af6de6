// A virtualenv holds its own path and that of the source, so each worktree makes one in `setup`.
import { parse } from 'smol-toml';
import { shellQuote } from '../../domain/text';
import { inSequence, type Project, type Toolchain } from './toolchain';

interface Pyproject {
  project?: { 'optional-dependencies'?: object };
  'build-system'?: object;
  'dependency-groups'?: object;
}

const REQUIREMENTS =
  /^(requirements([-_/](base|dev|tests?|testing))?|(dev|tests?)[-_]requirements|tests\/requirements)\.txt$/;
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|conftest)\.py$/;
const HELPER_FOLDER = /^(\.[^/]+|ci|docs?|scripts?|tools?)\//;
const PYTHON = '.venv/bin/python';

function pyprojectOf({ read }: Project): Pyproject {
  try {
    return parse(read('pyproject.toml') ?? '');
  } catch {
    return {};
  }
}

/** The name of the extra or dependency group that the tests need. */
function groupForTests(groups: object = {}): string | undefined {
  const names = Object.keys(groups);
  const withPytest = Object.entries(groups).find(([, packages]) => JSON.stringify(packages).includes('pytest'));
  return ['test', 'tests', 'testing'].find((name) => names.includes(name)) ?? withPytest?.[0];
}

/** Whether a requirements.txt can serve only a project's helper scripts or its manual. */
export const onlyHelpersArePython = ({ files }: Project): boolean =>
  files.every((path) => !path.endsWith('.py') || (HELPER_FOLDER.test(path) && !TEST_FILE.test(path)));

export const python: Toolchain = (project) => {
  const { files, has, read } = project;
  const requirements = files.filter((path) => REQUIREMENTS.test(path));
  const manifests = ['pyproject.toml', 'setup.py', 'setup.cfg', 'Pipfile', 'pytest.ini', ...requirements].filter(has);
  if (manifests.length === 0) return {};
  const namesPytest = has('pytest.ini') || manifests.some((path) => read(path)?.includes('pytest'));
  const pyproject = pyprojectOf(project);
  const extra = groupForTests(pyproject.project?.['optional-dependencies']);
  const group = groupForTests(pyproject['dependency-groups']);
  const flag = (name: string, value?: string): string => (value ? ` ${name} ${shellQuote(value)}` : '');
  const djangoTests = has('manage.py') && 'manage.py test';

  const managed = (tool: string, setup: string): ReturnType<Toolchain> => {
    const tests = namesPytest ? 'pytest' : djangoTests && `python ${djangoTests}`;
    return { setup, check: tests ? `${tool} run ${tests}` : undefined, prefix: `${tool} run ` };
  };
  if (has('uv.lock')) return managed('uv', `uv sync${flag('--extra', extra)}${flag('--group', group)}`);
  if (has('poetry.lock'))
    return managed('poetry', `POETRY_VIRTUALENVS_IN_PROJECT=true poetry install${flag('--extras', extra)}`);
  if (has('pdm.lock')) return managed('pdm', `pdm install${flag('--group', extra)}`);
  if (has('Pipfile.lock')) return managed('pipenv', 'PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev');

  // pytest also runs what was written for unittest.
  const usesPytest = namesPytest || (!djangoTests && files.some((path) => TEST_FILE.test(path)));
  const isPackage = pyproject.project || pyproject['build-system'] || has('setup.py');
  const packages = [
    ...requirements.map((path) => flag('-r', path)),
    flag('-e', isPackage ? `.${extra ? `[${extra}]` : ''}` : undefined),
    flag('--group', group),
    usesPytest ? ' pytest' : '',
  ].join('');
  // Such a pyproject.toml holds only the settings of tools.
  if (!packages) return {};
  const setup = inSequence([
    'python3 -m venv .venv',
    !/^\/?\.venv\/?\s*$/m.test(read('.gitignore') ?? '') && "echo '*' >.venv/.gitignore",
    // `--group` came with pip 25.1.
    group && `${PYTHON} -m pip install --upgrade pip`,
    `${PYTHON} -m pip install${packages}`,
  ]);
  const tests = usesPytest ? '-m pytest' : djangoTests;
  const prefix = '. .venv/bin/activate && ';
  // Activated, since tests may start the package's own commands.
  return { setup, check: tests ? `${prefix}python ${tests}` : undefined, prefix };
};
