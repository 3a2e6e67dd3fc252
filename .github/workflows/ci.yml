# The jobs come from `cargo xtask ci plan`, so this file names no component. docs/ci.md describes them.
name: CI

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

# A plan covers one push only, so a later push must not cancel it. A pull request's covers all of its commits.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    outputs:
      hosted: ${{ steps.plan.outputs.hosted }}
      hardware: ${{ steps.plan.outputs.hardware }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Map the changed paths to jobs
        id: plan
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
          RUNNERS: ${{ (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository) && vars.HODO_RUNNERS || '' }}
        run: |
          # With no earlier commit to compare with, as in a scheduled run or after a forced push, everything runs.
          scope=(--all)
          if [ -n "$BASE" ] && git merge-base --is-ancestor "$BASE" HEAD; then scope=(--diff "$BASE..HEAD"); fi
          cargo xtask ci plan "${scope[@]}"
          cargo xtask ci plan "${scope[@]}" --format github --runners "$RUNNERS" >> "$GITHUB_OUTPUT"

  hosted:
    name: ${{ matrix.title }}
    needs: plan
    if: needs.plan.outputs.hosted != '[]'
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.hosted) }}
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ matrix.timeout }}
    # The tests install Debian's packages, and open perf events, which Docker forbids by default.
    container:
      image: rust:1.95-bookworm
      options: --init --privileged
    env:
      JOB: ${{ matrix.name }}
      IS_DEBUG: ${{ matrix.debug }}
      IS_SHLIB: ${{ matrix.shlib }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Prepare the machine
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          echo 2 > /proc/sys/kernel/perf_event_paranoid
      - name: Get Spack
        if: matrix.suite == 'spack'
        run: |
          git clone --depth 1 --branch v1.1.1 https://github.com/spack/spack "$RUNNER_TEMP/spack"
          echo "$RUNNER_TEMP/spack/bin" >> "$GITHUB_PATH"
      - run: cargo xtask ci run "$JOB" --debug "$IS_DEBUG" --shlib "$IS_SHLIB"

  hardware:
    name: ${{ matrix.title }}
    needs: plan
    # A fork's code makes the plan too, so the plan cannot be what keeps it off these machines.
    if: >-
      needs.plan.outputs.hardware != '[]' &&
      (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository)
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.hardware) }}
    runs-on: [self-hosted, linux, "${{ matrix.label }}"]
    timeout-minutes: ${{ matrix.timeout }}
    env:
      JOB: ${{ matrix.name }}
      IS_DEBUG: ${{ matrix.debug }}
      IS_SHLIB: ${{ matrix.shlib }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - run: cargo xtask ci run "$JOB" --debug "$IS_DEBUG" --shlib "$IS_SHLIB" --hardware

  # The one check for a branch to require, whichever jobs the plan chose.
  passed:
    needs: [plan, hosted, hardware]
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions: {}
    steps:
      - env:
          HAS_FAILED: ${{ contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled') }}
        run: test "$HAS_FAILED" = false
