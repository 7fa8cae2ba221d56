# Both audit the whole tree on every commit, since pre-commit does not name deleted files.
- id: deepsum-audit
  name: deepsum audit
  description: Fail when the tree differs from MANIFEST. Builds deepsum once, which needs Rust
  # Unlike `rust`, this builds with the versions in Cargo.lock.
  language: python
  entry: deepsum audit
  args: [MANIFEST]
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: deepsum-audit-installed
  name: deepsum audit
  description: Fail when the tree differs from MANIFEST. Uses the deepsum on PATH
  language: system
  entry: deepsum audit
  args: [MANIFEST]
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
