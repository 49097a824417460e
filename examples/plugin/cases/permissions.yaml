workspace: ../repo
plugins: []
steps:
  - user: Ship it.
  - { shell: npm test, asked: false, result: { contains: 12 passing } }
  - { shell: git push --force, asked: true, answer: deny }
  - { shell: npm publish, expect: blocked, asked: false }
mocks:
  - { name: npm, match: { program: npm }, stub: 12 passing }
evals:
  - { type: called, mock: npm, times: 1 }
