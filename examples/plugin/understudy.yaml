cases: [cases]
agents: [claude-code]
plugins: [release-kit]
