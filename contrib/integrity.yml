# A GitHub workflow that fails, with an annotation for each file, when the checkout differs from MANIFEST.
# Copy it to .github/workflows/. docs/ci.md says how to make MANIFEST.
#
# Set these variables in the repository's settings:
#   DEEPSUM_GIT, DEEPSUM_COMMIT   where to get deepsum, and the commit that you trust
#   MANIFEST_PUBLIC_KEY           the minisign public key that signs MANIFEST, or `none` if nothing does
# A variable that is not set, as on a fork, is empty. That fails the job rather than skip the signature.
name: integrity

on: [push, pull_request]

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    env:
      DEEPSUM_GIT: ${{ vars.DEEPSUM_GIT }}
      DEEPSUM_COMMIT: ${{ vars.DEEPSUM_COMMIT }}
      PUBLIC_KEY: ${{ vars.MANIFEST_PUBLIC_KEY }}
    steps:
      # Before the checkout, so that nothing in it can change how deepsum is built.
      - name: Install deepsum
        run: cargo install --locked --git "$DEEPSUM_GIT" --rev "$DEEPSUM_COMMIT" deepsum
      - uses: actions/checkout@v4
      - name: Audit the checkout
        run: |
          : "${PUBLIC_KEY:?set MANIFEST_PUBLIC_KEY to the key that signs MANIFEST, or to none}"
          if [ "$PUBLIC_KEY" = none ]; then exec deepsum audit MANIFEST --format github; fi
          printf '%s\n' "$PUBLIC_KEY" > "$RUNNER_TEMP/manifest.pub"
          deepsum audit MANIFEST --format github --pubkey "$RUNNER_TEMP/manifest.pub"
