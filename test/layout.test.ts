// The floors of src/, as docs/architecture.md lists them.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';

/** From the top. A folder may use only those after it. */
const FLOORS = [...readFileSync('docs/architecture.md', 'utf8').matchAll(/^\| `src\/(\w+)` /gm)].map(
  ([, name]) => name,
);

const foldersIn = (path: string) =>
  readdirSync(path, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));

/** An entry point, which is a file directly in src/, has no floor and stands above all. */
const floorOf = (path: string) => path.split('/')[0];

const imports = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) => {
    const text = readFileSync(join('src', file), 'utf8');
    return ts.preProcessFile(text, true, true).importedFiles.map(({ fileName, pos }) => ({
      file,
      target: fileName.startsWith('.') ? relative('.', join(dirname(file), fileName)) : undefined,
      name: fileName,
      typeOnly: text.slice(text.lastIndexOf('import', pos)).startsWith('import type'),
    }));
  });

const offenders = (test: (found: (typeof imports)[number]) => unknown) =>
  imports.filter(test).map(({ file, name }) => `${file} imports ${name}`);

test('every folder of src is a floor in the manual', () => {
  expect(FLOORS.toSorted()).toEqual(foldersIn('src').toSorted());
});

test('a floor uses only those below it', () => {
  const depth = (path: string) => FLOORS.indexOf(floorOf(path));
  expect(offenders(({ file, target }) => target && depth(target) < depth(file))).toEqual([]);
});

test.each(['activities', 'workflows'])('nothing imports from inside %s', (floor) => {
  expect(offenders(({ file, target }) => floorOf(file) !== floor && target?.startsWith(`${floor}/`))).toEqual([]);
});

test('the domain uses no package and nothing of Node', () => {
  expect(offenders(({ file, target }) => floorOf(file) === 'domain' && !target)).toEqual([]);
});

test.each(['workflows', 'dashboard/page'])('%s runs apart, and takes only types from outside the domain', (folder) => {
  const allowed = [`${folder}/`, 'domain/', 'dashboard/wire'];
  const isOutside = (target?: string) => target && !allowed.some((start) => target.startsWith(start));
  expect(offenders(({ file, target, typeOnly }) => file.startsWith(folder) && isOutside(target) && !typeOnly)).toEqual(
    [],
  );
});

test('unit tests lie in folders that src has', () => {
  const others = ['scenarios', 'real', 'support', 'fixtures', 'chaos'];
  const within = (path: string): string[] =>
    foldersIn(path).flatMap((name) => [join(path, name), ...within(join(path, name))]);
  const mirrored = foldersIn('test')
    .filter((name) => !others.includes(name))
    .flatMap((name) => [join('test', name), ...within(join('test', name))])
    .map((path) => path.replace('test', 'src'));
  expect(within('src')).toEqual(expect.arrayContaining(mirrored));
});
