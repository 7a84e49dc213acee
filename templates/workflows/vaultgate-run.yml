name: vaultgate run
on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  # When one of these workflows fails on a plan's pull request, a fix starts.
  workflow_run:
    workflows: {{workflows}}
    types: [completed]
  # The same, for checks from outside GitHub Actions.
  check_suite:
    types: [completed]
permissions: {}
jobs:
  run:
    # The action checks who asked. This only spares a job for events that ask for nothing.
    if: >-
      github.event.label.name == 'vaultgate' ||
      startsWith(github.event.comment.body, '/vaultgate') ||
      github.event.pull_request.head.repo.full_name == github.repository ||
      (github.event.workflow_run.conclusion == 'failure' && github.event.workflow_run.pull_requests[0]) ||
      (github.event.check_suite.conclusion == 'failure' && github.event.check_suite.pull_requests[0])
    runs-on: ubuntu-latest
    concurrency:
      # A later event replaces one that is waiting. `queue: max` keeps all, but actionlint refuses it.
      group: >-
        vaultgate-${{ github.event.issue.number || github.event.pull_request.number ||
        github.event.workflow_run.pull_requests[0].number || github.event.check_suite.pull_requests[0].number }}
    permissions:
      contents: write
      pull-requests: write
      issues: write
      actions: write
      checks: read
      statuses: read
    steps:
      # Install the project's toolchain here. The action makes a clone of its own.
      - uses: {{project}}/.github/actions/run@{{commit}}
        with:
          token: ${{ secrets.VAULTGATE_TOKEN || github.token }}
          signing-key: ${{ secrets.VAULTGATE_SIGNING_KEY }}
          budget: 20
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
