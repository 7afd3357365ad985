# Runs as it is in cavok's own repository. Elsewhere, replace `./` with OWNER/REPOSITORY@REF of a copy of cavok.
name: Pictures
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
      - run: cavok test tests/scenes
      - if: always()
        run: cat out/test/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-report
          path: out/test

  render:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: ./
      - run: cavok render scenes/showcase/scene.json -o frames --shard "$SHARD"
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: frames

  merge:
    needs: render
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
          path: frames
      - run: cavok merge frames
      - uses: actions/upload-artifact@v4
        with:
          name: frames
          path: frames
