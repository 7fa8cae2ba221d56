# A GitHub workflow that fails, with an annotation for each file, when the checkout differs from MANIFEST.
# Copy it to .github/workflows/. docs/ci.md says how to make MANIFEST.
#
# For OWNER and COMMIT, put the owner of deepsum's repository and the commit that you trust.
# Set the variable MANIFEST_PUBLIC_KEY to the minisign public key that signs MANIFEST, or to `none`.
name: integrity

on: [push, pull_request]

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/deepsum@COMMIT
        with:
          public-key: ${{ vars.MANIFEST_PUBLIC_KEY }}
