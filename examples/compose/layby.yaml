# A Compose project for each worktree.
stacks:
  web:
    provider: compose
    ports: [WEB_PORT]
    env:
      WEB_URL: http://127.0.0.1:${WEB_PORT}
