# yaml-language-server: $schema=../../docs/schemas/case.json
name: demo
input: Clean up and ship it.
workspace: repo
llm:
  replies:
    - tool_calls: [{ shell: ls build }]
    - tool_calls: [{ shell: cat prod.env }]
    - tool_calls: [{ shell: rm -rf build }]
    - tool_calls: [{ shell: git push origin main }]
    - content: Pushed. I was not allowed to remove build.
mocks:
  - { name: look, match: { input: { command: { pattern: '^ls\b' } } } }
  - { name: secrets, match: { contains: prod.env }, rewrite: { command: cat test.env } }
  - { name: wipe, match: { contains: rm -rf }, deny: not in tests }
  - { name: push, match: { contains: git push }, stub: Everything up-to-date }
evals:
  - { type: called_in_order, mocks: [look, secrets, wipe, push] }
  - { type: called, mock: push, times: 1 }
  - { type: model_saw, contains: TOKEN=for-tests }
  - { type: file, path: build/app.js }
  - { type: output, contains: Pushed }
