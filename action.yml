name: Understudy
description: Runs a suite of Understudy cases on real agents, offline and in a sandbox, and keeps the report.

inputs:
  agents:
    description: The agents to install and run, such as "claude-code@2.1.359 codex@latest".
    required: true
  cases:
    description: Cases or folders, one a line. The default is what understudy.yaml says.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  artifact:
    description: The name of the artifact that holds the reports. Each job of a matrix needs its own.
    default: understudy-report

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 26
    - name: Install Understudy, bubblewrap and the agents
      shell: bash
      env:
        AGENTS: ${{ inputs.agents }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" install
    - name: Run the suite
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        AGENTS: ${{ inputs.agents }}
        CASES: ${{ inputs.cases }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" run
    - name: Keep the reports
      if: ${{ always() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/understudy/report
        if-no-files-found: ignore
