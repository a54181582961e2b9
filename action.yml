name: synrd-pytest gate
description: >-
  Re-run published findings on a synthesizer's data, fail if it does worse than a baseline, and
  write the report to the job summary. With findings files of your own, only the verdict is shown.
  Set up Python and install the synthesizer first.

inputs:
  synth:
    description: The synthesizers, as --synth takes them.
    required: true
  baseline:
    description: The results file to compare with. Leave it out to make a first one.
    default: ""
  eps:
    description: The budgets, as --eps takes them.
    default: "1"
  study:
    description: Bundled studies or suites, as --synrd-study takes them. Empty means none.
    default: offline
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
      # The inputs reach the script as variables, so that the shell never reads them as code.
      env:
        SYNTH: ${{ inputs.synth }}
        BASELINE: ${{ inputs.baseline }}
        EPS: ${{ inputs.eps }}
        STUDY: ${{ inputs.study }}
        RESULTS: ${{ inputs.results }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        arguments=(--synth="$SYNTH" --eps="$EPS" --synrd-json="$RESULTS")
        if [ -n "$STUDY" ]; then
          arguments+=(--synrd-study="$STUDY")
        fi
        if [ -n "$BASELINE" ]; then
          arguments+=(--synrd-baseline="$BASELINE")
        fi
        while IFS= read -r line; do
          if [ -n "$line" ]; then
            arguments+=("$line")
          fi
        done <<<"$ARGUMENTS"
        # An empty folder with settings of its own keeps the project's tests out of the run.
        folder=$(mktemp -d)
        echo "[pytest]" >"$folder/pytest.ini"
        gate=(python -m pytest -c "$folder/pytest.ini" "$folder" "${arguments[@]}")
        gate+=(--synrd-markdown="$folder/summary.md")

        # A job's log is as public as its summary, and a run can die at any point. So whether it may
        # tell of a private table is settled before it starts, from the paths that pytest is given.
        private=False
        if [ -f "$BASELINE" ]; then
          read_flag='import sys, synrd_pytest as s; print(s.Results.load(sys.argv[1]).to_dict()["private"])'
          private=$(python -c "$read_flag" "$BASELINE" 2>/dev/null) || private=True
        fi
        while IFS= read -r word; do
          if [[ -e "${word%%::*}" || "$word" == --pyargs || "$word" == @* ]]; then
            private=True
          fi
        done < <(printf '%s\n' "$ARGUMENTS" && xargs printf '%s\n' <<<"${PYTEST_ADDOPTS:-}")

        status=0
        if [ "$private" = False ]; then
          "${gate[@]}" || status=$?
          if [ -f "$folder/summary.md" ]; then
            cat "$folder/summary.md" >>"$GITHUB_STEP_SUMMARY"
          fi
          exit "$status"
        fi

        (umask 077 && touch "$folder/run.log")
        # Other plugins write to the summary too, if they can find it.
        env -u GITHUB_STEP_SUMMARY "${gate[@]}" >"$folder/run.log" 2>&1 || status=$?
        case "$status" in
          0) verdict="The gate passed." ;;
          1) verdict="The gate failed." ;;
          *) verdict="The gate failed: the run stopped with status $status." ;;
        esac
        why="The report is not shown, since findings files or a baseline of your own can tell of a private table."
        printf '## Epistemic parity\n\n**%s** %s\n' "$verdict" "$why" >>"$GITHUB_STEP_SUMMARY"
        echo "$verdict $why Read $folder/run.log on the runner, or repeat the run where the table is."
        exit "$status"
