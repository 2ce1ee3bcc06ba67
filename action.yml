name: Opwright
description: Check Ascend op lists, operator projects, models and the atc commands in scripts
branding:
  icon: check-circle
  color: red

inputs:
  args:
    description: >-
      What follows `opwright check`. Put quotes around a word with spaces. No shell reads this
      text, so `$NAME`, `*` and `;` stay as they are.
    default: "."
  wheel:
    description: >-
      The path or the URL of a released wheel. Without it, the first run builds Opwright from the
      action's own source, which needs Rust, and later runs take that build from the cache.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - id: build
      if: inputs.wheel == ''
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: '"$PYTHON" -I "$GITHUB_ACTION_PATH/tools/action.py" describe >> "$GITHUB_OUTPUT"'
    # The cache action saves only after a job that passes, and a check often fails.
    - id: cache
      if: inputs.wheel == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.build.outputs.folder }}
        key: ${{ steps.build.outputs.key }}
    - if: inputs.wheel == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: '"$PYTHON" -I "$GITHUB_ACTION_PATH/tools/action.py" build'
    - if: inputs.wheel == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.build.outputs.folder }}
        key: ${{ steps.build.outputs.key }}
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        OPWRIGHT_ARGS: ${{ inputs.args }}
        OPWRIGHT_WHEEL: ${{ inputs.wheel }}
        # Git's bash on Windows would rewrite values that look like paths.
        MSYS2_ENV_CONV_EXCL: OPWRIGHT_
      run: '"$PYTHON" -I "$GITHUB_ACTION_PATH/tools/action.py" check'
