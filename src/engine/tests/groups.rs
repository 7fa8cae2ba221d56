//! Small files that are old enough to be read before they are examined, and so in groups.

use std::fs;
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};

use super::*;
use crate::sys::{self, FileRing, Kind};
use crate::tree::Entry;

/// Nothing but waiting makes a ctime old.
fn let_times_settle() {
    std::thread::sleep(Duration::from_millis(4100));
}

fn replace_with_link(path: &Path, target: &Path) {
    fs::remove_file(path).unwrap();
    std::os::unix::fs::symlink(target, path).unwrap();
}

fn replace_with_pipe(path: &Path) {
    fs::remove_file(path).unwrap();
    mkfifoat(CWD, path, Mode::RWXU).unwrap();
}

#[test]
fn each_file_of_a_group_has_the_answer_that_it_would_have_alone() {
    const COUNT: usize = 700;
    let (rng, root) = (&mut fastrand::Rng::with_seed(1), tempfile::tempdir().unwrap());
    let path = |index: usize| root.path().join(format!("{:02}/{index:03}", index.isqrt()));
    let contents: Vec<_> =
        (0..COUNT).map(|index| random_data(rng, if index % 12 == 7 { 16 } else { 9 })).collect();
    for (index, data) in contents.iter().enumerate() {
        fs::create_dir_all(path(index).parent().unwrap()).unwrap();
        fs::write(path(index), data).unwrap();
    }
    let selection = Selection { follow_links: false, ..Selection::default() };
    let roots = [root.path().to_path_buf()];
    let files = selection.in_paths(&roots).flatten();
    let listed: Vec<_> = files.collect();
    let mut contents: Vec<_> = contents.into_iter().map(Some).collect();
    for index in (20..COUNT).step_by(31) {
        match index % 3 {
            0 => replace_with_link(&path(index), &path(0)),
            1 => replace_with_pipe(&path(index)),
            _ => fs::remove_file(path(index)).unwrap(),
        }
        contents[index] = None;
    }
    let_times_settle();
    for trial in 0..8 {
        let (plan, mut settings) = (random_plan(rng, 300), random_settings(rng));
        if trial < 4 {
            settings = Settings { threads: settings.threads, ..Settings::default() };
        }
        let fresh = 21 + 31 * trial;
        fs::write(path(fresh), contents[fresh].insert(random_data(rng, 9))).unwrap();
        let expected = contents.iter().map(|data| obvious(&plan, data.as_ref()?));
        let found = answers(settings.clone(), &plan, listed.iter().map(Entry::origin));
        assert!(found.into_iter().eq(expected), "{plan:?} {settings:?}");
    }
}

#[test]
#[ignore = "needs io_uring, and a temporary folder on ext4 or XFS"]
fn a_group_gives_only_settled_files_that_fit_and_closes_them_all() {
    const SLOT: usize = 64;
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    let names = ["link", "empty", "absent", "fits", "fills", "fresh", "pipe", "short"];
    for (name, size) in names.into_iter().zip([1, 0, 1, SLOT - 1, SLOT, 1, 0, 2]) {
        fs::write(path(name), vec![size as u8; size]).unwrap();
    }
    replace_with_link(&path("link"), &path("fits"));
    replace_with_pipe(&path("pipe"));
    fs::remove_file(path("absent")).unwrap();
    let_times_settle();
    fs::write(path("fresh"), "a").unwrap();
    let mut opener = PathOpener::default();
    for name in ["fits", "short"] {
        opener.open(&path(name), 0, Kind::File).unwrap();
    }
    let (ring, mut buffer) = (&mut FileRing::new().unwrap(), [0; 8 * SLOT]);
    let stats = opener.read_together(ring, &names.map(str::as_bytes), &mut buffer, SLOT);
    for ((name, stat), slot) in names.into_iter().zip(stats).zip(buffer.chunks(SLOT)) {
        assert_eq!(stat.is_some(), ["empty", "fits", "short"].contains(&name), "{name}");
        if let Some(stat) = stat {
            assert_eq!(stat.id, sys::stat(&path(name), false).unwrap().id);
            assert_eq!(slot[..stat.size as usize], fs::read(path(name)).unwrap());
        }
    }
    let open = fs::read_dir("/proc/self/fd").unwrap().flat_map(|it| fs::read_link(it?.path()));
    assert_eq!(open.filter(|file| file.parent() == Some(root.path())).count(), 0);
}
