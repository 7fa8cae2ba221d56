//! `--gitignore` beside Git.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Ran, Scratch};

/// A work tree `r`, and a home folder beside it.
struct Checkout {
    scratch: Scratch,
    variables: Vec<(&'static str, String)>,
}

impl Checkout {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = Scratch::with_files(files);
        std::fs::create_dir_all(scratch.path("r")).unwrap();
        Self { scratch, variables: Vec::new() }
    }

    fn run(&self, mut command: Command, folder: &str, words: &str) -> Ran {
        let inherited = std::env::vars_os().map(|(name, _)| name);
        for name in inherited.filter(|name| name.as_encoded_bytes().starts_with(b"GIT_")) {
            command.env_remove(name);
        }
        command.env("HOME", self.scratch.path("home")).env_remove("XDG_CONFIG_HOME");
        command.env("GIT_CONFIG_NOSYSTEM", "1").envs(self.variables.iter().cloned());
        Ran::of(command.args(words.split(' ')).current_dir(self.scratch.path(folder)))
    }

    fn deepsum(&self, folder: &str, words: &str) -> Ran {
        self.run(self.scratch.command("deepsum"), folder, words)
    }

    fn ours(&self, folder: &str) -> BTreeSet<String> {
        let ran = self.deepsum(folder, "-rl0 -c md5 --format sum --gitignore .");
        assert!(ran.status == Some(0) || ran.stdout.is_empty(), "{}", ran.stderr);
        ran.text().split_terminator('\0').map(|line| line[36..].replace('\\', "/")).collect()
    }
}

#[test]
fn a_tracked_file_is_never_ignored_and_a_damaged_index_fails_the_run() {
    let index = include_bytes!("fixtures/git-index-v4");
    let checkout = Checkout::new(&[
        ("r/.git/HEAD", "ref: refs/heads/main\n"),
        ("r/.gitignore", "build/\n*.jar\n*.{js,map}\n"),
        ("r/app.js", "1"),
        ("r/build/kept.o", "2"),
        ("r/build/other.o", "3"),
        ("r/wrapper.jar", "4"),
    ]);
    checkout.scratch.write("r/.git/index", index);
    let taken = [".gitignore", "app.js", "build/kept.o", "wrapper.jar"];
    assert_eq!(Vec::from_iter(checkout.ours("r")), taken);
    checkout.deepsum("r", "update ../m --gitignore").exits(0);
    checkout.scratch.write("r/wrapper.jar", "swapped");
    assert!(checkout.deepsum("r", "audit ../m").exits(1).text().contains("wrapper.jar"));

    checkout.scratch.write("r/wrapper.jar", "4");
    checkout.scratch.write("r/.git/index", &index[..index.len() - 1]);
    checkout.deepsum("r", "audit ../m").exits(2);
    checkout.deepsum("r", "--format tree --gitignore .").exits(1).mentions("the index is damaged");
}

#[test]
fn a_worktree_without_its_repository_fails_the_run() {
    let checkout = Checkout::new(&[("r/.git", "gitdir: ../gone\n"), ("r/a", "")]);
    checkout.deepsum("r", "-r --gitignore .").exits(1).mentions("leads to no repository");
}

#[test]
fn outside_a_repository_only_the_gitignore_files_beneath_the_root_count() {
    let checkout = Checkout::new(&[
        (".gitignore", "a\n"),
        ("home/.config/git/ignore", "a\n"),
        ("r/.gitignore", "b\n.gitignore\n"),
        ("r/a", ""),
        ("r/d/b", ""),
    ]);
    assert_eq!(Vec::from_iter(checkout.ours("r")), ["a"]);
}

#[cfg(unix)]
mod with_git {
    use fastrand::Rng;

    use super::*;

    impl Checkout {
        fn git(&self, folder: &str, words: &str) -> String {
            let mut git = Command::new("git");
            for setting in ["user.name=t", "user.email=t@example.org", "protocol.file.allow=always"]
            {
                git.args(["-c", setting]);
            }
            self.run(git, folder, words).exits(0).text()
        }

        /// What Git lists and the disk has, with what it lists in each repository within.
        fn theirs(&self, folder: &str) -> BTreeSet<String> {
            let mut files = BTreeSet::new();
            let listed = self.git(folder, "ls-files -z --cached --others --exclude-standard");
            for name in listed.split_terminator('\0').map(|name| name.trim_end_matches('/')) {
                let path = format!("{folder}/{name}");
                if self.scratch.path(&path).join(".git").exists() {
                    files.extend(self.theirs(&path).iter().map(|file| format!("{name}/{file}")));
                } else if self.scratch.path(&path).is_file() {
                    files.insert(name.replace('\\', "/"));
                }
            }
            files
        }

        #[track_caller]
        fn agrees(&self, folder: &str, expected: &[&str]) {
            assert_eq!(Vec::from_iter(self.theirs(folder)), expected, "Git's");
            assert_eq!(Vec::from_iter(self.ours(folder)), expected);
        }
    }

    const NAMES: [&str; 14] =
        ["a", "b", "ab", "a.o", "C.O", "b c", "#d", "!e", "{a,b}", "[a]", "7", "\u{e9}", "a ", "-"];
    const PARTS: [&str; 30] = [
        "*",
        "*",
        "**",
        "**",
        "***",
        "?",
        "??",
        "*.o",
        "*.[oO]",
        "c.o",
        "a*",
        "*b",
        "a**b",
        "[ab]",
        "[!a]",
        "[^a-b]*",
        "[]-a]",
        "[a-]",
        "[A-C]*",
        "[[:digit:]]",
        "[[:upper:]]*",
        "[[:a]",
        "[a",
        "\\#d",
        "\\!e",
        "\\[a]",
        "a\\ ",
        "a\\",
        "*[[:punct:][:space:]]*",
        "[a/]",
    ];

    fn rules(random: &mut Rng) -> String {
        let rule = |random: &mut Rng| {
            let part = |random: &mut Rng| match random.bool() {
                true => random.choice(NAMES).unwrap(),
                false => random.choice(PARTS).unwrap(),
            };
            let count = random.choice([1, 1, 1, 2, 2, 3]).unwrap();
            let parts = Vec::from_iter((0..count).map(|_| part(random))).join("/");
            let before = random.choice(["", "", "", "", "/", "!", "!", "!/"]).unwrap();
            let after = random.choice(["", "", "", "", "/", " ", "\r"]).unwrap();
            format!("{before}{parts}{after}\n")
        };
        (0..random.usize(1..7)).map(|_| rule(random)).collect()
    }

    /// Makes a repository of random files, of which some are tracked. Returns how many there are.
    fn fill(checkout: &Checkout, top: &str, random: &mut Rng, depth: usize) -> usize {
        std::fs::create_dir_all(checkout.scratch.path(top)).unwrap();
        let git = |words: &str| checkout.git(top, words);
        git(&format!("init -q --object-format={}", random.choice(["sha1", "sha256"]).unwrap()));
        git(&format!("config core.ignoreCase {}", random.u8(..4) == 0));
        git(&format!("config index.version {}", random.u8(2..=4)));
        checkout.scratch.write(format!("{top}/.git/info/exclude"), rules(random));
        let mut files = BTreeSet::new();
        for _ in 0..60 {
            let folders = (0..random.usize(..4)).map(|_| NAMES[random.usize(..4)].to_owned() + "/");
            let folder = String::from_iter(folders);
            let name =
                if random.u8(..7) == 0 { ".gitignore" } else { random.choice(NAMES).unwrap() };
            let path = checkout.scratch.path(format!("{top}/{folder}{name}"));
            _ = std::fs::create_dir_all(path.parent().unwrap());
            files.extend(std::fs::write(path, rules(random)).ok().map(|()| folder + name));
        }
        let on_some = |random: &mut Rng, words: &str| {
            let some = files.iter().filter(|_| random.u8(..6) == 0).chain(files.first());
            checkout
                .scratch
                .write("some", String::from_iter(some.map(|it| format!(":(literal){it}\0"))));
            let from = checkout.scratch.path("some");
            git(&format!("{words} --pathspec-file-nul --pathspec-from-file={}", from.display()));
        };
        on_some(random, "add -f");
        git("commit -qm first");
        if random.bool() {
            git("config splitIndex.maxPercentChange 100");
            git("update-index --split-index");
        }
        on_some(random, "rm -qf --cached --ignore-unmatch");
        let adding = random.choice(["add -f", "add -fN"]).unwrap();
        on_some(random, adding);
        let mut count = files.len();
        let inner = format!("{}/inner", random.choice(["b c", "7", "z"]).unwrap());
        if depth < 2 && random.u8(..3) == 0 && !files.contains(inner.trim_end_matches("/inner")) {
            count += fill(checkout, &format!("{top}/{inner}"), random, depth + 1);
            if random.bool() {
                let id = "1".repeat(git("rev-parse HEAD").trim().len());
                let mut git = Command::new("git");
                git.args(["update-index", "--add", "--cacheinfo", &format!("160000,{id},{inner}")]);
                checkout.run(git, top, "-q").exits(0);
            }
        }
        count
    }

    #[test]
    #[ignore = "needs git"]
    fn random_rules_trees_and_indexes_give_the_files_that_git_lists() {
        let seeds = std::env::var("DEEPSUM_TEST_SEEDS").map_or(80, |count| count.parse().unwrap());
        let (mut made, mut taken) = (0, 0);
        for seed in 0..seeds {
            let (mut random, checkout) = (Rng::with_seed(seed), Checkout::new(&[]));
            checkout.scratch.write("home/.config/git/ignore", rules(&mut random));
            made += fill(&checkout, "r", &mut random, 0);
            let (ours, theirs) = (checkout.ours("r"), checkout.theirs("r"));
            let differences = Vec::from_iter(ours.symmetric_difference(&theirs));
            assert!(differences.is_empty(), "seed {seed}: {differences:?}");
            taken += theirs.len();
        }
        assert!((made / 4..made * 9 / 10).contains(&taken), "{taken} of {made} files were taken");
    }

    fn committed() -> Checkout {
        let files = [("r/a.log", ""), ("r/b.tmp", ""), ("r/d/kept.log", ""), ("r/e/f", "")];
        let checkout = Checkout::new(&files);
        checkout.scratch.write("home/logs", "*.log\n");
        checkout.git("r", "init -q -b topic/one");
        checkout.git("r", "add d e");
        checkout.git("r", "commit -qm first");
        checkout
    }

    #[test]
    #[ignore = "needs git"]
    fn settings_count_wherever_git_finds_them() {
        let mut checkout = committed();
        checkout.git("r", "remote add origin https://example.org/team/r");
        checkout.scratch.write("home/more", "[core]\n\texcludesFile = \"~/logs\" # mine\n");
        let (all, fewer) =
            (["a.log", "b.tmp", "d/kept.log", "e/f"], ["b.tmp", "d/kept.log", "e/f"]);
        for (section, holds) in [
            ("include", true),
            ("includeIf \"gitdir:r/\"", true),
            ("includeIf \"gitdir:R/\"", false),
            ("includeIf \"gitdir/i:R/.GIT\"", true),
            ("includeIf \"gitdir:~/\"", false),
            ("includeIf \"onbranch:topic/\"", true),
            ("includeIf \"onbranch:topic\"", false),
            ("includeIf \"hasconfig:remote.*.url:https://example.org/**\"", true),
            ("includeIf \"hasconfig:remote.*.url:https://example.org/*\"", false),
        ] {
            checkout.scratch.write("home/.gitconfig", format!("[{section}]\npath = more\n"));
            checkout.agrees("r", if holds { &fewer } else { &all });
        }
        let values = ["1", "Core.ExcludesFile", "../home/logs"];
        let names = ["GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_0", "GIT_CONFIG_VALUE_0"];
        checkout.variables.extend(names.into_iter().zip(values.map(String::from)));
        checkout.agrees("r", &fewer);
        checkout.agrees("r/d", &["kept.log"]);
    }

    #[test]
    #[ignore = "needs git"]
    fn a_worktree_a_submodule_and_a_sparse_checkout_each_have_their_own_index() {
        let checkout = committed();
        checkout.scratch.write("r/.git/info/exclude", "*.log\n");
        checkout.git("r", "worktree add -q ../w");
        checkout.scratch.write("w/new.log", "");
        checkout.agrees("w", &["d/kept.log", "e/f"]);

        checkout.git("w", "submodule add -q -f ../r sub.log");
        checkout.scratch.write("w/sub.log/.gitignore", "f\n*.tmp\n");
        checkout.scratch.write("w/sub.log/new.tmp", "");
        checkout.scratch.write("w/sub.log/new.log", "");
        let inner = [".gitignore", "d/kept.log", "e/f", "new.log"];
        checkout.agrees("w/sub.log", &inner);
        assert_eq!(checkout.ours("w"), checkout.theirs("w"));

        checkout.git("r", "sparse-checkout set --cone --sparse-index e");
        checkout.agrees("r", &["b.tmp", "e/f"]);
        checkout.scratch.write("r/d/kept.log", "put back");
        assert!(checkout.ours("r").contains("d/kept.log"));
    }

    #[test]
    #[ignore = "needs git"]
    fn the_environment_may_name_the_repository() {
        let mut checkout = committed();
        checkout.scratch.write("r/.git/info/exclude", "*.log\n");
        checkout.variables.push(("GIT_INDEX_FILE", ".git/other".into()));
        checkout.git("r", "add -f a.log");
        checkout.agrees("r", &["a.log", "b.tmp", "e/f"]);

        std::fs::rename(checkout.scratch.path("r/.git"), checkout.scratch.path("apart")).unwrap();
        checkout.variables = vec![("GIT_DIR", "../apart".into())];
        checkout.agrees("r", &["b.tmp", "d/kept.log", "e/f"]);
        checkout.variables =
            vec![("GIT_DIR", "../../apart".into()), ("GIT_WORK_TREE", "..".into())];
        checkout.agrees("r/d", &["kept.log"]);
    }

    #[test]
    #[ignore = "needs git"]
    fn no_setting_runs_a_program() {
        let checkout = committed();
        checkout.scratch.write("home/.gitconfig", "[core]\nfsmonitor = \"touch ../ran; false\"\n");
        assert_eq!(checkout.ours("r").len(), 4);
        assert!(!checkout.scratch.path("ran").exists());
        checkout.git("r", "status");
        assert!(checkout.scratch.path("ran").exists());
    }
}
