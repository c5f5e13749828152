import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { ROOT } from './support/files.js';

/** As docs/contributing.md has them. '.' is the loose files. */
const ROWS = [
  ['cli', 'electron'],
  ['server'],
  ['mcp'],
  ['desktop'],
  ['eval'],
  ['.'],
  ['flows'],
  ['search'],
  ['engine'],
  ['models', 'image'],
  ['hub', 'addon'],
  ['guidance'],
  ['options'],
  ['base'],
];

const files = readdirSync(join(ROOT, 'lib'), { recursive: true }).filter((name) => name.endsWith('.ts'));
const folderOf = (file) => (file.includes(sep) ? file.split(sep)[0] : '.');
const rowOf = (file) => ROWS.findIndex((row) => row.includes(folderOf(file)));
const importsOf = (file) =>
  [...readFileSync(join(ROOT, 'lib', file), 'utf8').matchAll(/(?:from|import)[ (]'(\.[^']+)\.js'/g)].map(([, path]) =>
    join(dirname(file), `${path}.ts`),
  );

describe('lib/', () => {
  it('has a row for every folder, and at most five loose files', () => {
    assert.deepEqual(new Set(files.map(folderOf)), new Set(ROWS.flat()));
    assert.ok(files.filter((file) => folderOf(file) === '.').length <= 5);
  });

  it('imports only from its own folder and the rows below, types included', () => {
    const edges = files.flatMap((file) => importsOf(file).map((other) => [file, other]));
    assert.ok(edges.length > files.length);
    const upward = edges.filter(([file, other]) => folderOf(file) !== folderOf(other) && rowOf(other) <= rowOf(file));
    assert.deepEqual(upward, []);
  });

  it('has no file that imports itself by way of others', () => {
    let left = files;
    for (let count; count !== left.length; ) {
      count = left.length;
      left = left.filter((file) => importsOf(file).some((other) => left.includes(other)));
    }
    assert.deepEqual(left, []);
  });

  it("keeps Node's modules, and so all I/O, out of guidance/", () => {
    for (const file of files.filter((each) => folderOf(each) === 'guidance')) {
      assert.doesNotMatch(readFileSync(join(ROOT, 'lib', file), 'utf8'), /from '[^.]/, file);
    }
  });
});
