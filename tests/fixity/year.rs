//! A year of nights with the script of `docs/archive.md`, on a growing collection with two replicas.
//!
//! `DEEPSUM_MODEL_SEED` gives the seed.

use std::collections::{BTreeMap, BTreeSet};

use crate::*;

type Files = BTreeMap<String, String>;

/// Which of the printed commands the owner runs, if the night fails.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    /// The night must pass.
    None,
    Restore,
    Accept,
    PlugIn,
}

struct Archive {
    scratch: Scratch,
    rng: fastrand::Rng,
    /// What the owner means each file to hold.
    meant: Files,
    replicas: [Files; 2],
    /// The files that have rotted, and have not been repaired yet.
    rotten: BTreeSet<String>,
    serial: usize,
    tally: BTreeMap<&'static str, usize>,
}

const REPLICAS: [&str; 2] = ["replica", "offsite"];

impl Archive {
    fn put(&mut self, path: &str) {
        self.serial += 1;
        let content = format!("version {} {}", self.serial, "+".repeat(self.rng.usize(..3)));
        self.scratch.write(format!("archive/{path}"), &content);
        self.meant.insert(path.into(), content);
    }

    fn new_path(&mut self) -> String {
        self.serial += 1;
        format!("{}/{}", self.rng.u8(..6), self.serial)
    }

    /// Brings a replica into line with what is meant, as a backup that goes by times would.
    fn back_up(&mut self, replica: usize) {
        let (name, old) = (REPLICAS[replica], &self.replicas[replica]);
        for path in old.keys().filter(|path| !self.meant.contains_key(*path)) {
            self.scratch.remove(&format!("{name}/{path}"));
        }
        for (path, content) in self.meant.iter().filter(|it| old.get(it.0) != Some(it.1)) {
            self.scratch.write(format!("{name}/{path}"), content);
        }
        self.replicas[replica] = self.meant.clone();
    }

    /// Does one day's things to the collection.
    fn day(&mut self, night: usize) -> Answer {
        if self.rng.bool() {
            let path = self.new_path();
            self.put(&path);
        }
        let is_safe = |(path, content): &(&String, &String)| {
            !self.rotten.contains(*path)
                && self.replicas.iter().any(|it| it.values().any(|it| it == *content))
        };
        let safe = Vec::from_iter(self.meant.iter().filter(is_safe).map(|it| it.0.clone()));
        let path = self.rng.choice(safe).unwrap();
        let file = format!("archive/{path}");
        let (kind, answer) = match self.rng.u8(..20) {
            _ if night == 200 => {
                self.back_up(0);
                for path in self.meant.keys() {
                    self.scratch
                        .write(format!("archive/{path}"), format!("noise {}", self.rng.u64(..)));
                }
                // What arrived today has no record to go back to.
                let manifest = String::from_utf8(self.scratch.read("archive.manifest")).unwrap();
                for (path, content) in
                    self.meant.iter().filter(|it| !manifest.contains(&sha256(it.1)))
                {
                    self.scratch.write(format!("archive/{path}"), content);
                }
                ("mass rewrite", Answer::Restore)
            }
            _ if night % 90 == 45 => {
                self.scratch.rename("offsite", "unplugged");
                ("unplugged", Answer::PlugIn)
            }
            0..3 => {
                self.put(&path);
                ("edit", Answer::None)
            }
            3 | 4 => {
                let time = self.scratch.modified(&file);
                if self.rng.bool() {
                    self.scratch.rename(&file, "old-inode");
                }
                self.put(&path);
                self.scratch.set_modified(&file, time);
                ("tag edit", Answer::Accept)
            }
            5 | 6 => {
                let to = self.new_path();
                self.scratch.rename(&file, &format!("archive/{to}"));
                let content = self.meant.remove(&path).unwrap();
                self.meant.insert(to, content);
                ("rename", Answer::None)
            }
            7 => {
                self.scratch.remove(&file);
                ("accidental deletion", Answer::None)
            }
            8 => {
                self.scratch.remove(&file);
                self.meant.remove(&path);
                self.scratch.run("deepsum update archive.manifest archive --prune").exits(0);
                ("deletion", Answer::None)
            }
            9 | 10 if night < 340 && self.scratch.decay("archive.manifest", &file) => {
                self.rotten.insert(path);
                ("rot", Answer::None)
            }
            _ => ("quiet day", Answer::None),
        };
        *self.tally.entry(kind).or_default() += 1;
        answer
    }

    fn night(&mut self, night: usize, answer: Answer) {
        let mut ran = shell(&self.scratch, "sh ./nightly");
        if answer != Answer::None {
            let commands = advice(&ran);
            assert!(ran.status != Some(0) && !commands.is_empty(), "night {night}\n{}", ran.stderr);
            if answer == Answer::PlugIn {
                self.scratch.rename("unplugged", "offsite");
            }
            shell(
                &self.scratch,
                &commands[commands.len() - 1 - usize::from(answer == Answer::Restore)],
            )
            .exits(0);
            ran = shell(&self.scratch, "sh ./nightly");
        }
        assert_eq!(ran.status, Some(0), "night {night}\n{}{}", ran.text(), ran.stderr);
        assert!(ran.stderr.contains("all is well"), "night {night}\n{}", ran.stderr);
    }

    /// No edit is undone, and the records are just what is meant.
    fn check(&mut self, night: usize) {
        let is_sound = |path: &String| {
            self.scratch.read(format!("archive/{path}")) == self.meant[path].as_bytes()
        };
        self.rotten.retain(|path| !is_sound(path));
        assert!(
            self.meant.keys().all(|it| self.rotten.contains(it) || is_sound(it)),
            "night {night}"
        );
        let manifest = String::from_utf8(self.scratch.read("archive.manifest")).unwrap();
        let records =
            manifest.lines().skip(3).map(|line| line.splitn(3, ',').last().unwrap().to_owned());
        let meant =
            self.meant.iter().map(|(path, content)| format!("{},./{path}", sha256(content)));
        assert_eq!(BTreeSet::from_iter(records), BTreeSet::from_iter(meant), "night {night}");
    }
}

#[test]
#[ignore = "runs the program 800 times"]
fn a_year_of_nights_undoes_no_edit_records_no_damage_and_repairs_all_rot() {
    let seed = std::env::var("DEEPSUM_MODEL_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut archive = Archive {
        scratch: Scratch::new(),
        rng: fastrand::Rng::with_seed(seed),
        meant: Files::new(),
        replicas: Default::default(),
        rotten: BTreeSet::new(),
        serial: 0,
        tally: BTreeMap::new(),
    };
    let (_, script) = include_str!("../../docs/archive.md").split_once("<<'END'\n").unwrap();
    // In six hours, so small a collection would be read whole every night.
    let script = script.split_once("\nEND\n").unwrap().0.replace("--for 6h", "--portion 1/10");
    archive.scratch.write("nightly", script);
    for _ in 0..60 {
        let path = archive.new_path();
        archive.put(&path);
    }
    archive.scratch.run("deepsum update archive.manifest archive").exits(0);
    (0..2).for_each(|replica| archive.back_up(replica));
    for night in 0..365 {
        let answer = archive.day(night);
        archive.night(night, answer);
        archive.check(night);
        (0..2).filter(|&replica| night % [3, 28][replica] == 0).for_each(|it| archive.back_up(it));
    }
    println!("{:?}", archive.tally);
    assert!(archive.rotten.is_empty() && archive.tally.len() == 9, "{:?}", archive.tally);
    archive.scratch.run("deepsum audit archive.manifest archive").exits(0);
}
