// Projects that are built with Autotools, CMake, Meson or plain make.
import { inSequence, type Project, type Toolchain } from './toolchain';

const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const C_SOURCE = /\.(?:c|cc|cpp|cxx)$/;

/** Not one that `configure` has generated, which a worktree lacks. */
const makefileOf = ({ files }: Project): string | undefined => MAKEFILES.find((name) => files.includes(name));

export function hasMakeTarget(project: Project, target: string): boolean {
  const makefile = makefileOf(project);
  const rule = new RegExp(`^(?:[\\w.-]+ +)*${target}(?: +[\\w.-]+)* *::?(?![:=])`, 'm');
  return makefile !== undefined && rule.test(project.read(makefile) ?? '');
}

export const native: Toolchain = (project) => {
  const { files } = project;
  const build = files.some((path) => path.startsWith('build/')) ? '_build' : 'build';
  if (files.includes('meson.build')) return { setup: `meson setup ${build}`, check: `meson test -C ${build}` };
  if (files.includes('configure.ac')) {
    // Automake gives every project a `check` target. The build comes first, since not all make it depend on that.
    const hasCheck = files.includes('Makefile.am') || /^check *:/m.test(project.read('Makefile.in') ?? '');
    return {
      setup: inSequence([!files.includes('configure') && 'autoreconf -i', './configure']),
      check: inSequence(['make', hasCheck && 'make check']),
    };
  }
  if (files.includes('CMakeLists.txt'))
    return {
      setup: `cmake -B ${build} && echo '*' >${build}/.gitignore`,
      check: `cmake --build ${build} && ctest --test-dir ${build} --output-on-failure`,
    };
  if (hasMakeTarget(project, 'check')) return { check: 'make check' };
  // In other projects the first target may do anything, such as deploy.
  return makefileOf(project) && files.some((path) => C_SOURCE.test(path)) ? { check: 'make' } : {};
};
