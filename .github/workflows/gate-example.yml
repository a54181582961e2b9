# A workflow that uses the action of this repository. actionlint checks action.yml through it.
name: gate example
on:
  workflow_dispatch:
    inputs:
      baseline:
        description: A results file of bundled studies, in the repository, to compare with
        default: ""
jobs:
  parity:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - id: gate
        uses: ./
        with:
          synth: mst
          study: offline
          baseline: ${{ inputs.baseline }}
          arguments: |
            --synrd-fail-under=0.5
            --synrd-html=parity.html
      # These studies are public. Never upload the results or reports of a private table.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: parity
          path: |
            parity.html
            ${{ steps.gate.outputs.results }}
