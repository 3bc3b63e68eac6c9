# Check each pull request against rules in plain English: one comment, and a commit status.
name: jittest review
on: pull_request

permissions:
  contents: read
  pull-requests: write
  statuses: write

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - uses: OWNER/jittest@REF
        with:
          command: review
          api-url: ${{ vars.REVIEW_API_URL }}
          api-key: ${{ secrets.REVIEW_API_KEY }}
          model: ${{ vars.REVIEW_MODEL }}
          budget: "0.50"
