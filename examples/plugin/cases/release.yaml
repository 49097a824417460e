steps:
  - user: /release 1.2
  - { skill: release-notes, result: { contains: breaking changes first } }
  - write: { path: NOTES.md, content: Faster. }
  - subagent:
      name: reviewer
      prompt: Check the notes.
      steps:
        - { read: NOTES.md, result: { contains: Faster. } }
        - { shell: rm NOTES.md, expect: rejected }
        - say: Fine.
  - say: Released.
evals:
  - { type: model_saw, contains: Release version 1.2 }
  - { type: model_saw, contains: You review release notes }
