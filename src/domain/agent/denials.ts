export const MOST_DENIALS = 20;

const NOTE = "Note from layby: the agent's CLI denied it these, so part of the work may be missing.";

/** A developer's summary, with what its CLI has refused it. The agent itself may not mention that. */
export function withDenials(summary: string, denied: string[] = []): string {
  if (denied.length === 0) return summary;
  const list = denied.map((denial) => `- ${denial}`).join('\n');
  return `${summary}\n\n${NOTE}\n\n${list}`.trimStart();
}

/** What the developer itself has said. */
export const withoutDenials = (summary: string): string => (summary.split(NOTE)[0] as string).trim();
