//! Random histories of a collection, held to one invariant: without `--accept-file`, no damaged
//! content becomes a record and no sound record is lost.
//!
//! `DEEPSUM_MODEL_SECONDS` makes it run that long, and `DEEPSUM_MODEL_SEED` gives the first seed.
//!
//! Damage is done only where it can be told from an edit. A file rots under a time that an update
//! has recorded, and is not touched or copied until some command has read it.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;
use std::time::{Instant, UNIX_EPOCH};

use crate::*;

const FOLDERS: [&str; 5] = ["", "d/", "d/e/", "g/", "disk/"];
const STEPS: usize = 60;

/// How often each thing of interest happened, to show that the histories are not idle.
type Tally = BTreeMap<&'static str, usize>;

struct World<'a> {
    scratch: Scratch,
    rng: fastrand::Rng,
    clock: u64,
    log: Vec<String>,
    tally: &'a mut Tally,
    /// Every content that there has been, by its SHA-256.
    contents: BTreeMap<String, String>,
    /// Damaged content, and the sound content that it came from.
    damaged: BTreeMap<String, String>,
    /// Damaged content that a command has read.
    noticed: BTreeSet<String>,
    /// Damaged content that only its path gives away, until it is noticed.
    pinned: BTreeSet<String>,
    /// Sound content that must have a record.
    protected: BTreeSet<String>,
    /// The files whose records and times the last whole update stored: content and time by path.
    anchored: BTreeMap<String, (String, SystemTime)>,
    is_mounted: bool,
    has_damaged_sidecar: bool,
}

impl World<'_> {
    /// The content of each file beneath `tree`.
    fn files(&self) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        for folder in FOLDERS {
            for entry in
                fs::read_dir(self.scratch.path(format!("tree/{folder}"))).into_iter().flatten()
            {
                let entry = entry.unwrap();
                let path = format!("{folder}{}", entry.file_name().display());
                files.extend(fs::read_to_string(entry.path()).ok().map(|content| (path, content)));
            }
        }
        files
    }

    /// The content that the manifest gives each path.
    fn records(&self) -> BTreeMap<String, String> {
        let manifest = String::from_utf8(self.scratch.read("m")).unwrap();
        let record = |line: &str| {
            let (digests, path) = line.split_once(",./")?;
            Some((path.into(), digests.split(',').find_map(|it| self.contents.get(it))?.clone()))
        };
        manifest.lines().filter_map(record).collect()
    }

    fn time(&self, path: &str) -> SystemTime {
        self.scratch.modified(&format!("tree/{path}"))
    }

    fn tick(&mut self) -> SystemTime {
        self.clock += 1;
        // An edit must be later than the ctime of what it replaces.
        UNIX_EPOCH + Duration::from_secs(4_000_000_000 + self.clock)
    }

    fn write(&mut self, path: &str, content: &str, time: SystemTime) {
        self.contents.insert(sha256(content), content.into());
        self.scratch.write(format!("tree/{path}"), content);
        self.scratch.set_modified(&format!("tree/{path}"), time);
    }

    /// Content that has never been seen. Most is of one size, so that sizes prove little.
    fn invent(&mut self) -> String {
        self.clock += 1;
        format!("{:06} sound{}", self.clock, "+".repeat(self.rng.usize(..6).saturating_sub(3)))
    }

    fn free_path(&mut self) -> Option<String> {
        let folders = &FOLDERS[..FOLDERS.len() - usize::from(!self.is_mounted)];
        let path = format!("{}{}", self.rng.choice(folders)?, self.rng.u8(..6));
        (!self.scratch.path(format!("tree/{path}")).exists()).then_some(path)
    }

    fn note(&mut self, kind: &'static str, detail: &str) {
        *self.tally.entry(kind).or_default() += 1;
        self.log.push(format!("{kind} {detail}"));
    }

    fn create(&mut self) -> Option<()> {
        let (path, content, time) = (self.free_path()?, self.invent(), self.tick());
        self.write(&path, &content, time);
        self.note("create", &path);
        Some(())
    }

    /// Whether the state knows the time of a file, and of each of its twins.
    fn is_anchored(&self, path: &str, files: &BTreeMap<String, String>) -> bool {
        let content = &files[path];
        let holders: Vec<_> = files.keys().filter(|it| files[*it] == *content).collect();
        let anchors: Vec<_> = self.anchored.iter().filter(|(_, it)| it.0 == *content).collect();
        let is_pair = |(holder, anchor): (&&String, &(&String, &(String, SystemTime)))| {
            self.time(holder) == anchor.1.1 && (holders.len() == 1 || *holder == anchor.0)
        };
        holders.len() == anchors.len() && holders.iter().zip(&anchors).all(is_pair)
    }

    /// Does something to one file, if it is in a state to have that done.
    fn disturb(&mut self) -> Option<()> {
        let files = self.files();
        let wounded = Vec::from_iter(files.iter().filter(|it| self.damaged.contains_key(it.1)));
        let (path, content) = match self.rng.bool() && !wounded.is_empty() {
            true => self.rng.choice(wounded)?,
            false => self.rng.choice(&files)?,
        };
        let (origin, time, now) =
            (self.damaged.get(content).cloned(), self.time(path), self.tick());
        let is_free = origin.is_none() || self.noticed.contains(content);
        let file = format!("tree/{path}");
        match self.rng.u8(..11) {
            kind @ 0..=2 if origin.is_none() && self.is_anchored(path, &files) => {
                let (kind, rotten) = match kind {
                    0 => ("truncate", format!("{:06}", self.clock)),
                    _ => ("rot", format!("{:06} rotte{}", self.clock, &content[12..])),
                };
                self.write(path, &rotten, time);
                self.damaged.insert(rotten, content.clone());
                self.protected.insert(content.clone());
                self.note(kind, path);
            }
            3 if origin.is_none() || (is_free && self.records().get(path) == origin.as_ref()) => {
                let edited = self.invent();
                self.write(path, &edited, now);
                self.protected.remove(content);
                self.pinned.extend(origin.is_some().then(|| edited.clone()));
                self.damaged.extend(origin.map(|origin| (edited, origin)));
                self.note("edit", path);
            }
            4 if is_free => {
                self.write(path, content, now);
                self.note("touch", path);
            }
            5 | 6 if is_free || !self.pinned.contains(content) => {
                let to = self.free_path()?;
                self.scratch.rename(&file, &format!("tree/{to}"));
                self.note("rename", &format!("{path} {to}"));
                if self.rng.bool() {
                    let other = self.invent();
                    self.write(path, &other, now);
                    self.note("reuse a name", path);
                }
            }
            7 => {
                self.scratch.rename(&file, "old-inode");
                self.write(path, content, time);
                self.note("renumber", path);
            }
            8 | 9 if is_free && !self.protected.contains(content) => {
                let (to, time) = (self.free_path()?, if self.rng.bool() { time } else { now });
                self.write(&to, content, time);
                self.note("copy", &format!("{path} {to} {time:?}"));
            }
            10 if is_free => {
                self.scratch.remove(&file);
                self.protected.remove(content);
                self.note("delete", path);
            }
            _ => return None,
        }
        Some(())
    }

    fn toggle_mount(&mut self) {
        let files = self.files();
        let on_disk = || files.iter().filter(|(path, _)| path.starts_with("disk/"));
        let is_settled = |(path, content): (&String, &String)| {
            self.anchored.get(path).is_some_and(|it| it.0 == *content)
        };
        if !self.is_mounted {
            fs::remove_dir(self.scratch.path("tree/disk")).unwrap();
            self.scratch.rename("away", "tree/disk");
            self.note("mount", "");
        } else if on_disk().count() > 0 && on_disk().all(is_settled) {
            self.protected.extend(on_disk().map(|(_, content)| content.clone()));
            self.scratch.rename("tree/disk", "away");
            fs::create_dir(self.scratch.path("tree/disk")).unwrap();
            self.note("unmount", "");
        } else {
            return;
        }
        self.is_mounted = !self.is_mounted;
    }

    /// Flips a bit of the state or the suspects, or cuts the state short.
    fn damage_sidecar(&mut self) -> Option<()> {
        // What is lost can shield a record, but cannot tell a stray copy from a new file for ever.
        let (files, records) = (self.files(), self.records());
        let is_held = |origin: &String| {
            records.iter().any(|(path, it)| it == origin && files.get(path) != Some(it))
        };
        let is_safe = |origin: &String| is_held(origin) && !files.values().any(|it| it == origin);
        files.values().filter_map(|it| self.damaged.get(it)).all(is_safe).then_some(())?;
        let name = *self.rng.choice(&["m.state", "m.suspects"])?;
        let mut bytes = fs::read(self.scratch.path(name)).ok().filter(|it| it.len() > 40)?;
        let at = self.rng.usize(20..bytes.len() - 1);
        if name == "m.state" && self.rng.bool() {
            bytes.truncate(at)
        } else {
            bytes[at] ^= 0x80
        }
        self.scratch.write(name, bytes);
        self.anchored.clear();
        self.has_damaged_sidecar = true;
        self.note("damage a sidecar", &format!("{name} {at}"));
        Some(())
    }

    fn command(&mut self) {
        let mut pick = |options: &[&str]| self.rng.choice(options).unwrap().to_string();
        let only = pick(&["", "", "", "", " --only d", " --only g", " --only disk"]);
        let line = match pick(&["update", "update", "audit"]).as_str() {
            "update" => {
                let root =
                    pick(&["tree", "tree", "tree", "tree", "tree", "tree", "tree", "tree/d", "."]);
                let flags =
                    pick(&["", " --accept", " --prune", " --accept --prune", " --accept --prune"]);
                let digests = pick(&["", "", "", "", " -c sha256", " -c md5,sha256,blake3"]);
                let more = pick(&["", "", "", "", "", "", " --dry-run", " --track mode,folders"]);
                format!("update m {root}{flags}{only}{digests}{more}")
            }
            _ => {
                let repair = " --repair-from replica";
                let flags = pick(&[
                    "",
                    "",
                    " --resume p",
                    " --listed",
                    " --quick",
                    " --portion 1/3",
                    " --history",
                    repair,
                    " --repair-from replica --restore .",
                ]);
                format!("audit m tree{flags}{}", if flags.starts_with(repair) { "" } else { &only })
            }
        };
        if line.contains("--repair-from") {
            if self.has_damaged_sidecar || !self.is_mounted {
                return;
            }
            self.records()
                .iter()
                .for_each(|(path, it)| self.scratch.write(format!("replica/{path}"), it));
        }
        let (before, is_wrong_root) =
            (self.scratch.read("m"), line.split(' ').nth(2) != Some("tree"));
        let is_killed = self.rng.u8(..7) == 0;
        let mut command = self.scratch.command("deepsum");
        command.args(line.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        if is_killed {
            std::thread::sleep(Duration::from_micros(self.rng.u64(..60_000)));
            child.kill().unwrap();
        }
        let mut ran = Ran::from(child.wait_with_output().unwrap());
        // Windows gives a killed process the status 1.
        ran.status.take_if(|status| cfg!(windows) && is_killed && *status == 1);
        self.note(
            if ran.status.is_none() { "kill" } else { "run" },
            &format!("{line}\n{}{}", ran.text(), ran.stderr),
        );
        let was_refused = self.has_damaged_sidecar || self.scratch.read("m") == before;
        assert!(was_refused || !is_wrong_root, "{}\na wrong root was taken", self.log.join("\n"));
        for word in ["accepted)", "pruned)", "needs --accept-file", "repaired  "] {
            *self.tally.entry(word).or_default() += ran.text().matches(word).count();
        }

        let is_partial =
            ["--only", "--listed", "--quick", "--portion", "--history", "--dry-run", "tree/d"]
                .iter()
                .any(|it| line.contains(it));
        let is_whole = matches!(ran.status, Some(0 | 1))
            && !is_partial
            && !ran.stderr.contains("nothing was written");
        let (files, records) = (self.files(), self.records());
        if is_whole {
            self.noticed
                .extend(files.values().filter(|it| self.damaged.contains_key(*it)).cloned());
        }
        if line.starts_with("update") {
            let recorded =
                files.into_iter().filter(|(path, content)| records.get(path) == Some(content));
            let recorded =
                recorded.map(|(path, content)| (path.clone(), (content, self.time(&path))));
            self.anchored = recorded
                .filter(|(path, it)| is_whole || self.anchored.get(path) == Some(it))
                .collect();
        }
    }

    fn check(&self, seed: u64) {
        let records: BTreeSet<_> = self.records().into_values().collect();
        let blessed = self.damaged.keys().find(|content| records.contains(*content));
        let lost = self.protected.difference(&records).next();
        let log = || self.log.join("\n");
        assert!(
            blessed.is_none() && lost.is_none(),
            "{}\nseed {seed}: recorded {blessed:?}, lost {lost:?}",
            log()
        );
    }

    /// Whatever has happened, naming the files brings the manifest into line with the tree.
    fn settle(&mut self, seed: u64) {
        if !self.is_mounted {
            self.toggle_mount();
        }
        let paths: BTreeSet<_> =
            self.files().into_keys().chain(self.records().into_keys()).collect();
        let named: String = paths.iter().map(|path| format!(" --accept-file {path}")).collect();
        let last = format!("update m tree --prune --accept-file .{named}");
        for line in [&last, "audit m tree", "update m tree"] {
            let ran = self.scratch.run(&format!("deepsum {line}"));
            assert_eq!(
                ran.status,
                Some(0),
                "{}\nseed {seed}: {line}\n{}{}",
                self.log.join("\n"),
                ran.text(),
                ran.stderr
            );
        }
    }
}

fn live(seed: u64, tally: &mut Tally) {
    let (log, contents, damaged, noticed, pinned, protected, anchored) = Default::default();
    let (scratch, rng) = (Scratch::new(), fastrand::Rng::with_seed(seed));
    let mut world = World {
        scratch,
        rng,
        clock: 0,
        log,
        tally,
        contents,
        damaged,
        noticed,
        pinned,
        protected,
        anchored,
        is_mounted: true,
        has_damaged_sidecar: false,
    };
    (0..12).for_each(|_| _ = world.create());
    world.scratch.run("deepsum update m tree").exits(0);
    let times = world.files().into_iter().map(|(path, it)| (path.clone(), (it, world.time(&path))));
    world.anchored = times.collect();
    for _ in 0..STEPS {
        match world.rng.u8(..40) {
            0..12 => world.command(),
            12..14 => _ = world.create(),
            14 | 15 => world.toggle_mount(),
            16 => _ = world.damage_sidecar(),
            _ => _ = world.disturb(),
        }
        world.check(seed);
    }
    world.settle(seed);
}

#[test]
fn no_history_records_damage_or_loses_a_sound_record() {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let first = setting("DEEPSUM_MODEL_SEED").unwrap_or(0);
    let duration = Duration::from_secs(setting("DEEPSUM_MODEL_SECONDS").unwrap_or(0));
    let (began, mut tally) = (Instant::now(), Tally::new());
    for seed in (first..).take_while(|seed| seed - first < 8 || began.elapsed() < duration) {
        live(seed, &mut tally);
        *tally.entry("histories").or_default() += 1;
    }
    println!("{tally:?}");
    for kind in ["rot", "truncate", "rename", "accepted)", "pruned)", "needs --accept-file"] {
        assert!(tally.get(kind).is_some_and(|&count| count > 0), "no {kind}: {tally:?}");
    }
}
