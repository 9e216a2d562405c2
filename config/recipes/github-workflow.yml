# Builds the features of a task list on a branch of its own, and opens a pull request with those that pass.
name: ctxd

on:
  workflow_dispatch:
    inputs:
      tasks:
        description: A task list in the repository
        default: tasks.md

concurrency: ctxd

permissions:
  contents: write
  pull-requests: write

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          # Agents can read the checkout, so the token stays out of it.
          persist-credentials: false

      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install ctxd and the agent CLI
        env:
          CTXD_PACKAGE: ${{ vars.CTXD_PACKAGE }}
        run: npm install --global "${CTXD_PACKAGE:?Set the repository variable CTXD_PACKAGE}" @anthropic-ai/claude-code

      - name: Trust the team file
        # A fresh checkout has written none of it. This also lets jobs run without a sandbox, on a runner that is thrown away.
        run: ctxd trust --yes

      - name: Queue the features
        env:
          TASKS: ${{ inputs.tasks }}
        run: |
          git switch --create "ctxd-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          ctxd import "$TASKS"

      - name: Build them
        # Less than the job's limit, so that what has landed by then is still proposed.
        timeout-minutes: 280
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CTXD_NOTIFY_WEBHOOK: ${{ secrets.CTXD_NOTIFY_WEBHOOK }}
        run: ctxd run

      - name: Bundle what passes
        if: ${{ !cancelled() }}
        run: |
          ctxd stop --force
          if [ "$(git rev-parse HEAD)" != "$GITHUB_SHA" ]; then
            git bundle create "$RUNNER_TEMP/ctxd.bundle" "$GITHUB_SHA..HEAD"
          fi

      - name: Keep the bundle, in case the push is refused
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: ctxd-${{ github.run_attempt }}
          path: ${{ runner.temp }}/ctxd.bundle
          if-no-files-found: ignore

      - name: Propose what passes
        if: ${{ !cancelled() }}
        env:
          # The job's own token may not push a change to a workflow file.
          GH_TOKEN: ${{ secrets.CTXD_GITHUB_TOKEN || github.token }}
        run: |
          ctxd status
          if [ "$(ctxd status --json | jq .counts.passing)" -gt 0 ]; then
            gh auth setup-git
            ctxd pr --base "$GITHUB_REF_NAME"
          fi
