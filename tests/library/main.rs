//! Every job, through the library's public API. The program is run only to compare with it.

#[path = "../support/mod.rs"]
mod support;

mod copying;
mod fixity;
mod lists;
mod messages;
mod triage;

use std::sync::{Arc, Mutex};

use deepsum::{Digests, Finding, Outcome, Summary, Tree};
use support::Scratch;

const MD5_OF_ABC: &str = "900150983cd24fb0d6963f7d28e17f72";
const MD5_OF_A: &str = "0cc175b9c0f1b6a831c399e269772661";
const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// A folder `tree`, and the library's view of it.
fn tree() -> (Scratch, Tree) {
    let scratch = Scratch::with_files(&[("tree/a", "abc"), ("tree/d/b", "other")]);
    let tree = Tree::new(scratch.path("tree")).root_name("here");
    (scratch, tree)
}

fn md5(digests: Option<Digests>) -> Option<String> {
    digests?.hex("md5")
}

/// A finding that has outlived its job.
#[derive(Debug)]
struct Found {
    /// Such as `changed a`.
    line: String,
    recorded: Option<Digests>,
    digests: Option<Digests>,
}

fn findings(
    job: impl FnOnce(&mut dyn FnMut(&Finding)) -> deepsum::Result<Summary>,
) -> (Summary, Vec<Found>) {
    let mut found = Vec::new();
    let summary = job(&mut |it| {
        let name = String::from_utf8_lossy(it.path);
        let line = format!("{} {}", it.status, name.rsplit(['/', '\\']).next().unwrap());
        found.push(Found { line, recorded: it.recorded(), digests: it.digests() });
    });
    let summary = summary.unwrap();
    assert_eq!(summary.total(), found.len() as u64);
    (summary, found)
}

fn lines(found: &[Found]) -> Vec<&str> {
    found.iter().map(|it| it.line.as_str()).collect()
}

/// Each with whether it is a gap.
type Notices = Arc<Mutex<Vec<(bool, String)>>>;

/// The tree, and the notices that its jobs have sent.
fn listening(tree: Tree) -> (Tree, Notices) {
    let notices = Arc::new(Mutex::new(Vec::new()));
    let heard = notices.clone();
    let tree =
        tree.on_notice(move |it| heard.lock().unwrap().push((it.is_incomplete(), it.to_string())));
    (tree, notices)
}

/// Requires this outcome of a job, and its status of the program's command for the same job.
#[track_caller]
fn ends<S: Copy + Ord>(summary: &Summary<S>, outcome: Outcome, scratch: &Scratch, command: &str) {
    let status = match outcome {
        Outcome::Passed => 0,
        Outcome::Findings => 1,
        Outcome::Incomplete => 2,
    };
    assert_eq!((summary.outcome(), summary.has_passed()), (outcome, status == 0));
    scratch.run(&format!("deepsum {command}")).exits(status);
}

#[test]
fn hash_takes_what_is_chosen() {
    let (scratch, tree) = tree();
    let names = |tree: Tree| {
        let mut names = Vec::new();
        let hashed = tree.hash(|file| {
            names.push((file.path.file_name().unwrap().to_owned(), file.contents?.size()));
            Ok(())
        });
        hashed.map(|()| names)
    };
    assert_eq!(names(tree.clone()).unwrap(), [("a".into(), 3), ("b".into(), 5)]);
    assert_eq!(names(tree.clone().only("d")).unwrap(), [("b".into(), 5)]);
    assert_eq!(names(tree.clone().exclude("d")).unwrap(), [("a".into(), 3)]);
    assert!(matches!(names(tree.only("mistyped")), Err(deepsum::Error::Output(_))));

    scratch.write("x.tar", tar("member", b"four"));
    let archive = Tree::new(scratch.path("x.tar"));
    assert_eq!(names(archive.clone()).unwrap(), [("x.tar".into(), 2048)]);
    assert_eq!(names(archive.inside(true)).unwrap(), [("member".into(), 4)]);
}

/// An archive of one small file.
fn tar(name: &str, content: &[u8]) -> Vec<u8> {
    let mut tar = vec![0; 2048];
    let mut put = |at: usize, text: &[u8]| tar[at..at + text.len()].copy_from_slice(text);
    put(0, name.as_bytes());
    put(100, b"0000644\x000000000\x000000000\0");
    put(124, format!("{:011o}\0{:011o}\0        0", content.len(), 1).as_bytes());
    put(257, b"ustar\x0000");
    put(512, content);
    let sum: u32 = tar[..512].iter().map(|&byte| u32::from(byte)).sum();
    tar[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    tar
}

#[test]
fn a_tree_can_be_shared_between_threads_and_across_a_panic() {
    fn is_shareable<T: Send + Sync + std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    is_shareable::<Tree>();
    let (scratch, tree) = tree();
    let manifest = scratch.path("m");
    let updated = std::thread::spawn(move || tree.update(manifest, |_| {})).join().unwrap();
    assert_eq!(updated.unwrap().count(deepsum::Status::New), 2);
}

#[test]
fn every_job_can_be_cancelled() {
    let (scratch, tree) = tree();
    let manifest = &scratch.path("tree.manifest");
    tree.update(manifest, |_| {}).unwrap();
    let cancel = deepsum::Cancel::default();
    let tree = tree.cancelled_by(cancel.clone());
    cancel.cancel();
    let errors = [
        tree.hash(|_| Ok(())).err(),
        tree.update(scratch.path("other"), |_| {}).err(),
        tree.audit(manifest, |_| {}).err(),
        tree.diff(manifest, |_| {}).err(),
        tree.check(|_| {}).err(),
        tree.triage(&deepsum::TriageOptions::new().good(manifest), |_| {}).err(),
        tree.copy([scratch.path("copy")], deepsum::Packaging::Manifest, |_| {}).err(),
    ];
    for (job, error) in errors.into_iter().enumerate() {
        assert!(matches!(error, Some(deepsum::Error::Cancelled)), "job {job}: {error:?}");
    }
}
