// Shell text for scripted agents.

/** Notes the run in `$WORLD/<task>.runs`, and its prompt in `$WORLD/<task>.<role>.prompt`. */
export const TRACE = `echo "$LAYBY_ROLE $LAYBY_ROUND" >>"$WORLD/$LAYBY_TASK.runs"; cat >"$WORLD/$LAYBY_TASK.$LAYBY_ROLE.prompt"`;

export const answer = (result: object) => `echo '${JSON.stringify(result)}' >"$LAYBY_RESULT"`;

export const DEVELOP = `${TRACE}; echo "round $LAYBY_ROUND" >>"work-$LAYBY_TASK.txt"`;
export const APPROVE = `${TRACE}; ${answer({ verdict: 'approved', summary: 'Fine.', findings: [] })}`;

/** Reports a cap that resets this many seconds from now: a number, or an expression for Node. */
export const capFor = (seconds: number | string) =>
  `node -e 'console.log(JSON.stringify({stop:"usage_capped",until:new Date(Date.now()+1000*${seconds}),reason:"five-hour window"}))' >"$LAYBY_RESULT"`;

/** Blocks until the file `$WORLD/<name>` exists, or the world is gone. */
export const waitForFile = (name: string) =>
  `while [ ! -e "$WORLD/${name}" ]; do [ -d "$WORLD" ] || exit 1; sleep 0.05; done`;

/** Does `first` on the task's first run of this role and exits; later runs go on. */
export const onFirstRun = (first: string) =>
  `if mkdir "$WORLD/$LAYBY_TASK.$LAYBY_ROLE.first" 2>/dev/null; then ${TRACE}; ${first}; exit; fi`;
