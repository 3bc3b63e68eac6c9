# Split one search over four machines, then merge it into one result and one comment.
name: jittest in shards
on: pull_request

permissions:
  contents: read
  pull-requests: read

concurrency:
  group: jittest-${{ github.ref }}
  cancel-in-progress: true

jobs:
  search:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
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
        with:
          args: --shard ${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v7
        if: steps.jittest.outputs.result
        with:
          name: jittest-shard-${{ matrix.shard }}
          path: ${{ steps.jittest.outputs.result }}
          overwrite: true

  report:
    needs: search
    if: ${{ !cancelled() }} # a shard that died must fail the report, not skip it
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: jittest-shard-*
          path: shards
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - uses: OWNER/jittest@REF
        with:
          command: report
          args: shards
          fail-on: escalate
