steps:
  - user: Write the notes.
  - write: { path: NOTES.md, content: TODO }
  - say: Done.
  - edit: { path: NOTES.md, old: TODO, new: Faster. }
  - say: Really done.
evals:
  - { type: hook_ran, event: Stop, times: 2 }
  - { type: model_saw, contains: NOTES.md still has a TODO }
