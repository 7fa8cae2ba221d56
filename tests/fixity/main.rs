//! `audit`, `update`, `diff`, `keygen` and `sign`, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod containers;
mod diff;
mod elsewhere;
mod formats;
mod histories;
mod interruption;
#[cfg(all(unix, not(emulated)))]
mod keeping;
#[cfg(unix)]
mod links;
mod model;
#[cfg(all(unix, not(emulated)))]
mod repair;
mod rot;
mod sidecars;
mod signatures;
#[cfg(unix)]
mod tracking;
mod unattended;
#[cfg(unix)]
mod unix;
mod update;
#[cfg(all(unix, not(emulated)))]
mod year;

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use sha2::Digest;
use support::{Ran, Scratch};

const FILES: [(&str, &str); 4] =
    [("a", "alpha\n"), ("d/b", "bravo\n"), ("d/c", "charlie\n"), ("e/f", "foxtrot\n")];

/// A folder with [`FILES`] in `tree`.
fn tree() -> Scratch {
    let scratch = Scratch::new();
    FILES.iter().for_each(|(name, content)| scratch.write(format!("tree/{name}"), content));
    scratch
}

/// As [`tree`], with its manifest in `m`.
fn recorded() -> Scratch {
    let scratch = tree();
    scratch.run("deepsum update m tree").exits(0);
    scratch
}

/// As [`recorded`], with the same content in `replica`.
fn replicated() -> Scratch {
    let scratch = recorded();
    FILES.iter().for_each(|(name, content)| scratch.write(format!("replica/{name}"), content));
    scratch
}

/// The commands that a run has printed for its user to paste.
#[cfg(all(unix, not(emulated)))]
fn advice(ran: &Ran) -> Vec<String> {
    ran.stderr.lines().filter_map(|line| line.strip_prefix("    ")).map(String::from).collect()
}

/// Runs a script that may call `deepsum`.
#[cfg(all(unix, not(emulated)))]
fn shell(scratch: &Scratch, script: &str) -> Ran {
    let folder = std::path::Path::new(support::BINARY).parent().unwrap();
    let mut command = std::process::Command::new("bash");
    command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    Ran::of(
        command.env("DEEPSUM_CONFIG", "/dev/null").args(["-c", script]).current_dir(scratch.root()),
    )
}

fn sha256(content: impl AsRef<[u8]>) -> String {
    const_hex::encode(sha2::Sha256::digest(content))
}

/// What `sha256sum` would print for [`FILES`], if `spell` gave their paths.
fn sums(spell: impl Fn(&str) -> String) -> String {
    FILES.map(|(name, content)| format!("{}  {}\n", sha256(content), spell(name))).concat()
}

/// Kills `audit LIST tree --resume progress` once its checkpoint has `last`, while it reads a huge
/// file that is there for no other purpose. Returns what it had said.
fn interrupt_audit(scratch: &Scratch, list: &str, last: &str) -> Ran {
    fs::File::create(scratch.path("tree/~huge")).unwrap().set_len(8 << 30).unwrap();
    let mut command = scratch.command("deepsum");
    command.args(["audit", list, "tree", "--resume", "progress", "-j2"]);
    let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let has_last = |bytes: Vec<u8>| bytes.windows(last.len()).any(|it| it == last.as_bytes());
    while !fs::read(scratch.path("progress")).is_ok_and(has_last) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    let ran = child.wait_with_output().unwrap().into();
    scratch.remove("tree/~huge");
    ran
}

/// A mounted file system, until it is dropped.
#[cfg(target_os = "linux")]
struct Tmpfs(std::path::PathBuf);

#[cfg(target_os = "linux")]
impl Tmpfs {
    fn at(folder: std::path::PathBuf, size: &str) -> Self {
        fs::create_dir(&folder).unwrap();
        let options = ["-t", "tmpfs", "-o", &format!("size={size}"), "none"];
        Ran::of(std::process::Command::new("mount").args(options).arg(&folder)).exits(0);
        Self(folder)
    }
}

#[cfg(target_os = "linux")]
impl Drop for Tmpfs {
    fn drop(&mut self) {
        _ = std::process::Command::new("umount").arg(&self.0).status();
    }
}

trait Tree {
    /// Runs a subcommand, and checks its status and its findings other than `ok` and `unchecked`.
    /// Each is `STATUS PATH`, then `<FROM`, `@SURVIVOR` and `!ACTION` if it has them.
    fn finds(&self, arguments: &str, status: i32, expected: &[&str]) -> Ran;
    fn rename(&self, from: &str, to: &str);
    fn remove(&self, name: &str);
    fn modified(&self, name: &str) -> SystemTime;
    fn set_modified(&self, name: &str, time: SystemTime);
    /// Replaces a file's content, as an editor would a minute later.
    fn edit(&self, name: &str, content: &str);
    /// Flips a bit, and leaves the size and modification time as they were.
    fn rot(&self, name: &str);
    /// Rots a file as its medium would, with no trace in its ctime. Nothing can set a ctime, so the
    /// state of `manifest` is given the new one. Returns whether it had the old one.
    #[cfg(unix)]
    fn decay(&self, manifest: &str, name: &str) -> bool;
}

impl Tree for Scratch {
    #[track_caller]
    fn finds(&self, arguments: &str, status: i32, expected: &[&str]) -> Ran {
        let ran = self.run(&format!("deepsum {arguments} --format json -v")).exits(status);
        let is_news = |line: &String| !line.starts_with("ok ") && !line.starts_with("unchecked ");
        let news: Vec<_> = findings(&ran).into_iter().filter(is_news).collect();
        assert_eq!(news, expected, "{arguments}\n{}", ran.stderr);
        ran
    }

    fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn remove(&self, name: &str) {
        let path = self.path(name);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    fn modified(&self, name: &str) -> SystemTime {
        fs::metadata(self.path(name)).unwrap().modified().unwrap()
    }

    fn set_modified(&self, name: &str, time: SystemTime) {
        fs::File::options().write(true).open(self.path(name)).unwrap().set_modified(time).unwrap();
    }

    fn edit(&self, name: &str, content: &str) {
        let before = self.modified(name);
        self.write(name, content);
        self.set_modified(name, before + Duration::from_secs(60));
    }

    fn rot(&self, name: &str) {
        let (before, mut content) = (self.modified(name), self.read(name));
        content[0] ^= 1;
        self.write(name, content);
        self.set_modified(name, before);
    }

    #[cfg(unix)]
    fn decay(&self, manifest: &str, name: &str) -> bool {
        use std::os::unix::fs::MetadataExt;
        let ctime_and_inode = || {
            let it = fs::metadata(self.path(name)).unwrap();
            let ctime = it.ctime() * 1_000_000_000 + it.ctime_nsec();
            [ctime.to_le_bytes(), it.ino().to_le_bytes()].concat()
        };
        let (old, path) = (ctime_and_inode(), format!("{manifest}.state"));
        let mut state = self.read(&path);
        let Some(at) = state.windows(16).position(|it| it == old) else { return false };
        self.rot(name);
        state[at..][..16].copy_from_slice(&ctime_and_inode());
        // The frame's length and CRC precede its type, trust, size and mtime.
        let (head, payload) = state[at - 26..].split_at_mut(8);
        let length = u32::from_le_bytes(head[..4].try_into().unwrap()) as usize;
        head[4..].copy_from_slice(&crc32fast::hash(&payload[..length]).to_le_bytes());
        self.write(path, state);
        true
    }
}

fn objects(ran: &Ran) -> Vec<Value> {
    ran.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The findings of a verbose JSON report, which must add up to its summary.
fn findings(ran: &Ran) -> Vec<String> {
    let mut objects = objects(ran);
    let summary = objects.pop().unwrap_or_else(|| panic!("no summary:\n{}", ran.stderr));
    for (status, count) in summary["summary"].as_object().unwrap() {
        assert_eq!(*count, objects.iter().filter(|one| one["status"] == **status).count());
    }
    let keys =
        [("status", ""), ("path", " "), ("from", " <"), ("survives_at", " @"), ("action", " !")];
    let line = |object: &Value| {
        keys.iter()
            .filter_map(|(key, mark)| Some(mark.to_string() + object[key].as_str()?))
            .collect()
    };
    objects.iter().map(line).collect()
}

/// How many files have a status, by the summary of a JSON report.
fn count(ran: &Ran, status: &str) -> u64 {
    objects(ran).last().unwrap()["summary"][status].as_u64().unwrap()
}
