name: synrd-pytest gate
description: >-
  Re-run published findings on a synthesizer's data, fail if it does worse than a baseline, and
  write the report to the job summary. With findings files of your own, only the verdict is shown.
  The synrd settings of the project's ini file apply, and a run with no gate fails.
  Set up Python and install the synthesizer first.

inputs:
  synth:
    description: The synthesizers, as --synth takes them.
    required: true
  baseline:
    description: >-
      The results file to compare with, unless the ini file names it. To record a first one at this
      path, put --synrd-accept in `arguments`.
    default: ""
  eps:
    description: The budgets, as --eps takes them. The default is the project's, or 1.
    default: ""
  study:
    description: >-
      Bundled studies or suites, as --synrd-study takes them. Empty means none, and auto means those
      of the project's ini file, or offline.
    default: auto
  results:
    description: The file to write this run's results to.
    default: synrd-results.json
  arguments:
    description: More arguments for pytest, such as your own findings files, one on each line.
    default: ""

outputs:
  results:
    description: The path of this run's results file.
    value: ${{ inputs.results }}

runs:
  using: composite
  steps:
    - name: Install synrd-pytest
      shell: bash
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Run the gate
      shell: bash
      # The inputs are passed as variables, so that the shell never reads them as code.
      env:
        SYNTH: ${{ inputs.synth }}
        BASELINE: ${{ inputs.baseline }}
        EPS: ${{ inputs.eps }}
        STUDY: ${{ inputs.study }}
        RESULTS: ${{ inputs.results }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: python -m synrd_pytest.plugin.action
