<%namespace file="/banner.mako" import="banner"/>\
${banner(command, "# ")}
#
# Copy this to .github/workflows/ in a tree that has nvptxgen.toml at its top. Set the repository
# variable NVPTXGEN_SOURCE to where pip finds nvptxgen: a git URL, or a path in the tree.
<%text>
name: nvptxgen

on: pull_request

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  review:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    container: debian:12
    steps:
      - name: Install git, Python, TableGen and a preprocessor
        id: packages
        run: |
          apt-get update -qq
          apt-get install -qq --no-install-recommends \
            ca-certificates git openssh-client python3-venv clang-22 clang-tools-22 llvm-22
          # The runner owns the workspace, and the container's user is another.
          git config --global --add safe.directory "$GITHUB_WORKSPACE"

      - name: Check out the pull request
        uses: actions/checkout@v4
        with:
          # GitHub checks out a merge, whose first parent is the branch that is merged into.
          fetch-depth: 2
          persist-credentials: false

      - name: Install nvptxgen
        id: install
        env:
          NVPTXGEN_SOURCE: ${{ vars.NVPTXGEN_SOURCE }}
        run: |
          # nvptxgen is not on PyPI, so a bare name would install a stranger's package.
          if [[ $NVPTXGEN_SOURCE == git+*://* ]]; then
            source=$NVPTXGEN_SOURCE
          elif [[ $NVPTXGEN_SOURCE =~ ^(https|ssh|file):// ]]; then
            source=git+$NVPTXGEN_SOURCE
          elif [[ -e $NVPTXGEN_SOURCE ]]; then
            source=$(realpath -- "$NVPTXGEN_SOURCE")
          else
            echo "::error::Set the repository variable NVPTXGEN_SOURCE to a git URL of nvptxgen, or to its path in this tree."
            exit 1
          fi
          python3 -m venv "$RUNNER_TEMP/nvptxgen"
          "$RUNNER_TEMP/nvptxgen/bin/pip" install --quiet "$source"
          echo "$RUNNER_TEMP/nvptxgen/bin" >> "$GITHUB_PATH"

      - name: Check that the tree is in line with its overlays
        run: nvptxgen sync --check

      - name: Report what the pull request changes
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: nvptxgen diff 'git:HEAD^1' . --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
</%text>\
