name: deepsum audit
description: Fail, with an annotation on each file, when the checkout differs from a list of known hashes

inputs:
  public-key:
    description: The minisign public key that signs the list, or `none`. An audit fails if this is empty
  list:
    description: The manifest or other list
    default: MANIFEST
  root:
    description: The folder that the list describes, if it is not the workspace
  allow:
    description: Findings that are reported and do not fail, such as `new,copied`
  install-only:
    description: With `true`, only put deepsum on PATH for later steps
    default: "false"

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action" key

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/deepsum/bin
        key: ${{ steps.source.outputs.key }}

    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action" build

    # Saved now: a job that fails saves nothing at its end, and a later step could replace the program.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/deepsum/bin
        key: ${{ steps.source.outputs.key }}

    - if: inputs.install-only != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action" audit
      env:
        INPUT_PUBLIC_KEY: ${{ inputs.public-key }}
        INPUT_LIST: ${{ inputs.list }}
        INPUT_ROOT: ${{ inputs.root }}
        INPUT_ALLOW: ${{ inputs.allow }}
