import type { Finding, Review, RunReport } from '../agent/agent';
import { clip } from '../text';
import type { PromptSection } from './state';

const ROUNDS_TO_CONVERGE = 3;

export const findingText = ({ file, line, blocking, text }: Finding): string =>
  `${file ? `${file}${line ? `:${line}` : ''}: ` : ''}${text}${blocking ? '' : ' (not blocking)'}`;

export const reviewText = ({ summary, findings }: Review): string =>
  [summary, findings.map((finding) => `- ${findingText(finding)}`).join('\n')].filter(Boolean).join('\n\n');

/** A file with a blocking finding in each of the last three rounds, counting from the round `since`. */
export function stuckFile(reviews: (Review & { round: number })[], since: number): string | undefined {
  const lastOfRound = new Map(reviews.filter(({ round }) => round >= since).map((review) => [review.round, review]));
  const recent = [...lastOfRound.values()].slice(-ROUNDS_TO_CONVERGE);
  if (recent.length < ROUNDS_TO_CONVERGE) return undefined;
  const blocked = recent.map(({ findings }) =>
    findings.flatMap(({ blocking, file }) => (blocking && file ? file.replace(/^\.\//, '') : [])),
  );
  return blocked[0]?.find((file) => blocked.every((files) => files.includes(file)));
}

/** Tells the next review, which is a new conversation, what was wrong with this one's answer. */
export const invalidVerdictNote = ({ reviewProblem = '', summary }: RunReport): PromptSection => ({
  heading: 'Your last answer was not a valid verdict',
  text: `${reviewProblem} Give the JSON object described above, with nothing after it.${summary ? ` You said:\n\n${clip(summary, 4000)}` : ''}`,
});
