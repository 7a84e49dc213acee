name: vaultgate run
description: Takes a labelled issue to a reviewed pull request, and fixes what checks and reviewers find in it.
inputs:
  token:
    description: A token that can push, open pull requests and comment. What GitHub's own token does starts no checks.
    default: ${{ github.token }}
  signing-key:
    description: The private SSH key that signs the statement of approvals.
    default: ""
  budget:
    description: The most that one job may spend, in US dollars.
    default: "20"
  hours:
    description: How long one job may work. Keep it below the job's own time limit.
    default: "5"
  vault-repository:
    description: The repo that holds the vault, as OWNER/NAME. The token must be able to push to it.
    default: ${{ github.repository }}
  vault-branch:
    description: The branch that holds the vault.
    default: vaultgate-vault
  client-version:
    description: The version of Claude Code.
    default: 2.1.358
runs:
  using: composite
  steps:
    - shell: bash
      env:
        VAULTGATE_TOKEN: ${{ inputs.token }}
        VAULTGATE_SIGNING_KEY: ${{ inputs.signing-key }}
        VAULTGATE_BUDGET: ${{ inputs.budget }}
        VAULTGATE_HOURS: ${{ inputs.hours }}
        VAULTGATE_VAULT_REPOSITORY: ${{ inputs.vault-repository }}
        VAULTGATE_VAULT_BRANCH: ${{ inputs.vault-branch }}
        VAULTGATE_CLIENT: ${{ inputs.client-version }}
      run: exec bash "$GITHUB_ACTION_PATH/../start.sh" run
