import { z } from 'zod';

/** One thing that layby can do. The CLI, MCP, the library and the dashboard are all made from these. */
export interface Operation {
  description: string;
  input: z.ZodType;
  output: z.ZodType;
  /** Offered inside a task too. */
  agent?: boolean;
  /** It may wait for hours, sending progress. */
  waits?: boolean;
  /** It changes nothing. */
  reads?: boolean;
  /** A step of a command that needs the caller's own process; not offered as a tool. */
  internal?: boolean;
  /** It runs the caller's own command, and so takes the caller's environment even inside a task. */
  ownCommand?: boolean;
  /** It works while config.yaml is malformed. */
  despiteConfig?: boolean;
}

/** An output field typed in `src/domain`. The daemon produces it, so it has a description but is not validated. */
export const described = <T>(description: string): z.ZodType<T> => z.any().describe(description);

export const id = z.string().min(1).max(200).describe('An id, or a unique prefix of one');
export const repo = z
  .string()
  .min(1)
  .max(4096)
  .optional()
  .describe('Only this repository: a folder in it, or its name');
export const owner = z.string().min(1).max(1024).optional().describe("Whose it is; by default the caller's worktree");
