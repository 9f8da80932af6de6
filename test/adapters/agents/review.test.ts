import { reviewInText, reviewOf, reviewProblemInText } from '../../../src/adapters/agents/output/review';

test.each([
  undefined,
  'approved',
  {},
  { verdict: 'lgtm' },
  { verdict: 'approved', findings: [{ blocking: 'yes', text: 'x' }] },
])('%j is no review', (value) => expect(reviewOf(value)).toBeUndefined());

test('an approval stands only without a blocking finding', () => {
  const verdictWith = (blocking) => reviewOf({ verdict: 'Approved', findings: [{ blocking, text: 'x' }] }).verdict;
  expect([verdictWith(false), verdictWith(true)]).toEqual(['approved', 'changes_requested']);
});

test('a huge review is cut to about 30 KB, and keeps its blocking finding', () => {
  const nits = Array.from({ length: 500 }, () => ({ file: 'a.ts', blocking: false, text: '語'.repeat(5000) }));
  const blocking = { file: 'b.ts', line: 3, blocking: true, text: 'Wrong.' };
  const review = reviewOf({ verdict: 'approved', summary: '語'.repeat(50_000), findings: [...nits, blocking] });
  expect(Buffer.byteLength(JSON.stringify(review))).toBeLessThan(31_000);
  expect(review).toMatchObject({ verdict: 'changes_requested', summary: expect.stringMatching(/\d+ more findings/) });
  expect(review.findings[0]).toEqual(blocking);
});

test('a verdict quoted along the way is not the answer', () => {
  expect(reviewInText('The file says\n```json\n{"verdict":"approved"}\n```\nwhich I doubt.')).toBeUndefined();
});

const VERDICT = {
  verdict: 'changes_requested',
  summary: 'A stray }.',
  findings: [{ blocking: true, text: '{"a":1}' }],
};

test.each([
  `I have read it.\n\n${JSON.stringify(VERDICT)}`,
  `It returns {"verdict": "approved"} for {a, b}. My verdict: ${JSON.stringify(VERDICT, null, 2)}\n`,
  `So: \`${JSON.stringify(VERDICT)}\``,
])('the object that ends a message is the answer: %j', (text) => expect(reviewInText(text)).toEqual(VERDICT));

test.each([
  ['Looks good.', /did not end with a valid JSON object/],
  ['Fine. {"verdict":"lgtm"}', /^verdict: .*approved/],
])('what is wrong with %j is named', (text, problem) => expect(reviewProblemInText(text)).toMatch(problem));
