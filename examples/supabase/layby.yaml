# A local Supabase for each worktree, in a project made with `supabase init`.
install: { run: npm ci, key: [package-lock.json, package.json], paths: [node_modules] }
check: npm test
task: { stack: supabase }
stacks:
  supabase:
    provider: supabase
    dir: .
    env:
      DATABASE_URL: ${SUPABASE_DB_URL}
      NEXT_PUBLIC_SUPABASE_URL: ${SUPABASE_API_URL}
      NEXT_PUBLIC_SUPABASE_ANON_KEY: ${SUPABASE_ANON_KEY}
