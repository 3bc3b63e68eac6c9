# On each push to a pull request, look for a test that passes on base and fails on head.
name: jittest
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: jittest-${{ github.ref }}
  cancel-in-progress: true

jobs:
  jittest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: pip install -e . pytest # as for your own tests
      - uses: OWNER/jittest@REF
        id: jittest
      # A fork's pull request gets no comment, so this is where `jittest keep --from` finds its tests.
      - uses: actions/upload-artifact@v7
        if: always() && steps.jittest.outputs.findings > 0
        with:
          name: jittest-result
          path: ${{ steps.jittest.outputs.result }}
