// The demo's little repository, and the versions of it that its scripted agents write.
export const slugify = (...steps: string[]): string =>
  `module.exports = function slugify(title) {\n  return title${steps.map((step) => `\n    .${step}`).join('')};\n};\n`;

export const STEPS = ['toLowerCase()', "replace(/[^a-z0-9 ]/g, '')", "replace(/ +/g, '-')"];

export const FILES: Record<string, string> = {
  'slugify.js': slugify(),
  'test.js': "require('node:assert').equal(require('./slugify')('Hello, World!'), 'hello-world');\n",
  'layby.yaml': 'check: node test.js\ntask: { developer: scripted-a, reviewer: scripted-reviewer }\n',
};
