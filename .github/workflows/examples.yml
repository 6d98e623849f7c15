name: Gate the examples

on: pull_request

permissions: {}

jobs:
  gate:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    strategy:
      fail-fast: false
      matrix:
        spec:
          - examples/worked/passing.yaml
          - examples/claims/built-in.yaml
          - examples/claims/factory.yaml
          - examples/claims/predictions.yaml
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.15"
      - uses: ./ # zizmor: ignore[self-repository] (actionlint rejects the newer form)
        with:
          spec: ${{ matrix.spec }}
          compare: true
