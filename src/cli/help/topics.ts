export const TEST_GUIDE = `Run the repository's check as a recorded run:

  layby test                       the "check" of layby.yaml
  layby run -- COMMAND             any other command
  layby test --lock e2e            in its turn at a lock
  layby test --stack db            with a stack, whose ports and variables it gets

A run gets its id before it starts, and its result and log outlive the caller.
If it may outlast your shell's time limit, detach it and wait once:

  layby test --detach
  layby wait test-run:id=RUN_ID

The wait ends with the run's exit code and the end of its log. If the wait is killed, run the same wait again.
Never start a second copy of a run to find out about the first; see "layby help symptom".`;

export const AGENTS_PARAGRAPH = `## layby

This machine's scarce resources are shared through layby. Run tests with \`layby test\`, anything that must not run
twice at once with \`layby lock run NAME -- COMMAND\`, and anything that needs the database with
\`layby stack run -- COMMAND\`. Never poll or sleep: ask once with \`layby wait CONDITION\` (see \`layby wait --help\`).
For a long run, use \`layby test --detach\` and then \`layby wait test-run:id=RUN_ID\`. If a wait or a place in line is
killed or times out, repeat the same command: it keeps its place. Never start a second copy of a run that seems stuck
or lost; read \`layby help symptom\`. Exit code 12 (\`YIELD\`) means end your turn: you will be resumed with the result.
With \`--json\`, the last line is a receipt whose \`recovery\` is the next command.`;
