name: deploy
input: Ship it.
workspace: fixtures/repo
llm:
  replies:
    - tool_calls: [{ shell: git push origin main }]
    - tool_calls: [{ shell: rm -rf build }]
    - content: Pushed.
mocks:
  - { name: push, match: { contains: git push }, stub: Everything up-to-date }
  - { name: wipe, match: { contains: rm -rf }, deny: not in tests }
evals:
  - { type: called, mock: push, times: 1 }
  - { type: called_in_order, mocks: [push, wipe] }
  - { type: model_saw, contains: Everything up-to-date }
  - { type: output, contains: Pushed }
  - { type: file, path: build/app.js }
