name: imbgate
description: Gate a classifier of a rare class, upload the report and comment on the pull request.
branding:
  icon: filter
  color: blue

inputs:
  spec:
    description: The spec's path, from the workspace.
    required: true
  compare:
    description: With "true", also run the gate on the base branch and show the change.
    default: "false"
  comment:
    description: With "false", leave no comment on the pull request.
    default: "true"
  id:
    description: Tells apart two steps of one job that use the same spec.
    default: ""
  python:
    description: The Python that has the model's dependencies. imbgate is installed beside them.
    default: python
  extras:
    description: imbgate's extras to install, such as "skops,dask".
    default: ""
  token:
    description: The token that posts the comment.
    default: ${{ github.token }}

outputs:
  passed:
    description: '"true" if every check passed, and otherwise "false".'
    value: ${{ steps.gate.outputs.passed == 'true' }}
  report-url:
    description: The link to the uploaded report.
    value: ${{ steps.upload.outputs.artifact-url }}
  results:
    description: The path of results.json. The other outputs are in the same folder.
    value: ${{ steps.gate.outputs.results }}

runs:
  using: composite
  steps:
    - name: Install imbgate
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        SOURCE: ${{ github.action_path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        "$PYTHON" -m pip install --quiet "$SOURCE${EXTRAS:+[$EXTRAS]}"

    # -P keeps a folder of the workspace from standing in for a library.
    - name: Run the gate
      id: gate
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        IMBGATE_SPEC: ${{ inputs.spec }}
        IMBGATE_ID: ${{ inputs.id }}
        IMBGATE_MATRIX: ${{ toJSON(matrix) }}
        IMBGATE_COMPARE: ${{ inputs.compare }}
      run: |
        "$PYTHON" -P -m imbgate.cli.action gate

    - name: Upload the report
      id: upload
      if: ${{ !cancelled() && steps.gate.outputs.report }}
      continue-on-error: true
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.gate.outputs.artifact }}
        path: ${{ steps.gate.outputs.report }}
        archive: false
        overwrite: true

    - name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' }}
      continue-on-error: true
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        IMBGATE_SPEC: ${{ inputs.spec }}
        IMBGATE_ID: ${{ inputs.id }}
        IMBGATE_MATRIX: ${{ toJSON(matrix) }}
        IMBGATE_EXIT_CODE: ${{ steps.gate.outputs.exit-code }}
        IMBGATE_REPORT_URL: ${{ steps.upload.outputs.artifact-url }}
        IMBGATE_TOKEN: ${{ inputs.token }}
      run: |
        "$PYTHON" -P -m imbgate.cli.action comment

    # A gate that left no exit code has not passed.
    - name: End with the gate's exit code
      if: ${{ !cancelled() }}
      shell: bash
      env:
        EXIT_CODE: ${{ steps.gate.outputs.exit-code }}
      run: exit "${EXIT_CODE:-3}"
