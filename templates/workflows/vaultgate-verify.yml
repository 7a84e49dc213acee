name: vaultgate verify
on:
  # This runs the workflow as the base has it, so a pull request cannot change its own check.
  # Add no step that runs the branch's code.
  pull_request_target:
    types: [opened, synchronize, reopened, edited]
  merge_group:
permissions:
  contents: read
  pull-requests: read
jobs:
  verify:
    # plan:fix knows the check by this name.
    name: vaultgate verify
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: {{project}}/.github/actions/verify@{{commit}}
