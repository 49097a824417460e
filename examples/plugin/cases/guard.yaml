steps:
  - user: Set things up.
  - shell: [touch .env, cat .env, cp .env backup]
    expect: blocked
    result: { contains: Leave .env alone }
  - { write: { path: .env, content: KEY=1 }, expect: blocked }
  - shell: touch .env.example
evals:
  - { type: file, path: .env, exists: false }
