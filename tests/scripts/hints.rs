//! Help, and hints for likely slips.

use crate::support::Scratch;

#[test]
fn a_slip_gets_a_hint() {
    let scratch =
        Scratch::with_files(&[("list", "900150983cd24fb0d6963f7d28e17f72  a\n"), ("d/a", "abc")]);
    for (line, hint) in [
        ("audti list d", "`deepsum audit`"),
        ("Update list d", "`deepsum update`"),
        ("verify list", "`deepsum check`"),
        ("-r d -o hashes.txt", "--output FILE"),
        ("hash d -o hashes.txt", "--output FILE"),
        ("audit list d -o report", "--output FILE"),
        ("check d/a 900150983cd24fb0d6963f7d28e17f72", "--expect 9001"),
        ("-v audit list d", "a command comes first"),
        ("-c list", "`deepsum check list`"),
        ("audit d list", "the list comes first"),
        ("copy d backup", "`--to backup`"),
        ("update d manifest", "the manifest comes before"),
        ("--gitignor d", "--gitignore"),
    ] {
        let ran = scratch.run(&format!("deepsum {line}")).mentions(hint);
        assert_ne!(ran.status, Some(0), "{line}");
    }
    assert!(!scratch.run("deepsum photos").exits(1).stderr.contains("mean"));
}

#[test]
fn the_help_fits_a_screen_and_names_every_command() {
    let scratch = Scratch::new();
    let help = scratch.run("deepsum --help").exits(0).text();
    assert!(help.lines().count() <= 24 && help.lines().all(|line| line.len() <= 80), "{help}");
    for command in ["hash", "check", "audit", "update", "copy", "triage", "sign", "generate"] {
        assert!(help.contains(command), "{command}");
        scratch.run(&format!("deepsum {command} -h")).exits(0);
    }
}

#[test]
#[cfg(unix)]
fn compare_tells_a_hard_link_from_a_copy() {
    let scratch = Scratch::with_files(&[("d/a", "abc"), ("d/copy", "abc")]);
    std::fs::hard_link(scratch.path("d/a"), scratch.path("d/link")).unwrap();
    let ran = scratch.run("deepsum compare d").exits(0);
    assert_eq!(ran.stderr, "deepsum: d/link: is a hard link to d/a, and no copy\n");
    assert_eq!(ran.lines().len(), 3);
}
