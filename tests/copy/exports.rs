//! `copy --inside` and `triage --export`.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::Scratch;
use crate::{assert_has_line, assert_unsafe, contents, shell};

/// `case.tar` has an executable, a name that climbs, a link with a file beneath it, and an archive.
fn evidence() -> Scratch {
    let files =
        [("t/bin/tool", "abc"), ("t/up", "climbs"), ("t/via", "through"), ("outside/kept", "")];
    let scratch = Scratch::with_files(&files);
    symlink(scratch.path("outside"), scratch.path("t/link")).unwrap();
    let script = "cd t; chmod 4755 bin/tool; touch -d @1500000000 bin/tool; tar cf inner.tar bin
        tar cPf ../case.tar --transform 's,^up,../up,;s,^via,link/via,' bin up link via inner.tar";
    shell(&scratch, script).exits(0);
    scratch.write("bad.md5", "900150983cd24fb0d6963f7d28e17f72  tool\n");
    scratch
}

fn files_in(scratch: &Scratch, folder: &str) -> Vec<String> {
    contents(&scratch.path(folder)).into_iter().filter(|it| it.1.is_some()).map(|it| it.0).collect()
}

#[test]
fn files_come_out_harmless_and_stay_within_the_destination() {
    let scratch = evidence();
    for _ in 0..2 {
        assert_unsafe(&scratch.run("deepsum copy case.tar --nested --to out").exits(0));
    }
    let expected = ["%2E%2E/up", "bin/tool", "inner.tar", "inner.tar.d/bin/tool", "link/via"];
    assert_eq!(files_in(&scratch, "out"), expected);
    assert_eq!(files_in(&scratch, "outside"), ["kept"]);
    let tool = scratch.path("out/bin/tool").metadata().unwrap();
    assert_eq!(tool.permissions().mode() & 0o7111, 0);
    assert_eq!(
        tool.modified().unwrap(),
        scratch.path("t/bin/tool").metadata().unwrap().modified().unwrap()
    );
    scratch.run("deepsum audit out.manifest out").exits(0);

    scratch.run("deepsum copy case.tar --inside --only bin --to part").exits(0);
    assert_eq!(files_in(&scratch, "part"), ["bin/tool"]);
}

#[test]
fn no_link_in_the_destination_is_followed() {
    let scratch = evidence();
    scratch.write("out/other", "");
    symlink("../outside", scratch.path("out/bin")).unwrap();
    assert_has_line(
        &scratch.run("deepsum copy case.tar --inside --to out").exits(1),
        "conflict",
        "out/bin",
    );
    scratch
        .run("deepsum triage --inside case.tar --bad bad.md5 --export out")
        .exits(2)
        .mentions("not exported");
    assert_eq!(files_in(&scratch, "outside"), ["kept"]);
}

#[test]
fn triage_exports_what_it_flags_or_shows() {
    let scratch = evidence();
    for (number, (rest, expected)) in [
        ("--inside case.tar", &["bin/tool"][..]),
        ("t", &["bin/tool"]),
        ("t/bin outside", &["t/bin/tool"]),
        ("t --show unknown", &["inner.tar", "up", "via"]),
    ]
    .into_iter()
    .enumerate()
    {
        let out = format!("out{number}");
        for _ in 0..2 {
            scratch.run(&format!("deepsum triage {rest} --bad bad.md5 --export {out}")).exits(1);
        }
        assert_eq!(files_in(&scratch, &out), expected);
        let mode = scratch.path(&out).join(expected[0]).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o7111, 0);
        scratch.run(&format!("deepsum audit {out}.manifest {out}")).exits(0);
    }
    scratch.run("deepsum triage t --bad bad.md5 --export t/out").exits(2).mentions("overlap");
}
