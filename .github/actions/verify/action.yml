name: vaultgate verify
description: Fails unless a reviewer approved each file that the pull request changes. It runs none of the branch's code.
inputs:
  token:
    description: A token that can read the repo and its pull requests.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        VAULTGATE_TOKEN: ${{ inputs.token }}
      run: exec bash "$GITHUB_ACTION_PATH/../start.sh" verify
