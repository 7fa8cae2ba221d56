//! Lists made on other machines.

use crate::*;

#[test]
fn prefixes_that_cannot_be_moves_are_mapped() {
    for prefix in [
        "./",
        ".\\",
        "/mnt/old/archive/",
        "D:\\Cases\\7\\",
        "d:/",
        "\\\\host\\share\\",
        "\\\\?\\D:\\x\\",
        "disk.E01\\NONAME [NTFS]\\[root]\\x\\",
        "tree/",
        "./tree/",
    ] {
        let scratch = tree();
        let separator = &prefix[prefix.len() - 1..];
        scratch.write("list", sums(|name| prefix.to_owned() + &name.replace('/', separator)));
        scratch.finds("audit list tree", 0, &[]).mentions(&format!(" {prefix} "));
        scratch.rot("tree/d/b");
        scratch.finds("audit list tree", 1, &["changed d/b"]);
    }
}

#[test]
fn only_a_bag_loses_its_data_folder() {
    let scratch = tree();
    for list in ["manifest-sha256.txt", "list"] {
        scratch.write(list, sums(|name| format!("data/{name}")));
    }
    scratch.finds("audit manifest-sha256.txt tree", 0, &[]).mentions("data/");
    scratch.run("deepsum audit list tree").exits(1);
    scratch.rename("tree", "bag/data");
    scratch.finds("audit manifest-sha256.txt bag", 0, &[]);
}

#[test]
fn an_absolute_prefix_stops_where_the_tree_begins() {
    let scratch = Scratch::with_files(&[("copy/d/b", "b"), ("copy/d/c", "c")]);
    scratch.write("list", format!("{}  /x/y/d/b\n{}  /x/y/d/c\n", sha256("b"), sha256("c")));
    scratch.finds("audit list copy", 0, &[]).mentions(" /x/y/ ");
    scratch.finds("audit list copy/d", 0, &[]).mentions(" /x/y/d/ ");
}

#[test]
fn a_move_is_not_mapped_away_where_the_list_was_made() {
    let scratch = Scratch::with_files(&[("tree/b", "b")]);
    scratch.write(
        "list",
        format!("{}  {}\n", sha256("b"), scratch.path("tree").join("d").join("b").display()),
    );
    let root = scratch.path("tree");
    let ran = scratch.run_args(&["deepsum", "audit", "list", root.to_str().unwrap()]).exits(1);
    assert_eq!(ran.lines()[0], "moved      d/b -> b");
}

#[test]
fn any_other_shift_fails_and_says_how_to_map_it() {
    let scratch = tree();
    scratch.write("list", sums(|name| format!("old/place/{name}")));
    for options in ["", "--listed", "--quick"] {
        let ran = scratch.run(&format!("deepsum audit list tree {options}")).exits(1);
        ran.mentions("--strip-prefix old/place/");
    }
    for prefix in ["old/place/", "./old/place"] {
        scratch.finds(&format!("audit list tree --strip-prefix {prefix}"), 0, &[]);
    }
    scratch.run("deepsum audit list tree --strip-prefix old/pl").exits(2);
}

#[test]
fn a_manifest_is_never_remapped() {
    let scratch = Scratch::with_files(&[("tree/tree/a", "a"), ("tree/tree/caf\u{e9}", "b")]);
    scratch.run("deepsum update m tree").exits(0);
    let expected = ["moved a <tree/a", "moved caf\u{e9} <tree/caf\u{e9}"];
    scratch.finds("audit m tree/tree", 1, &expected);
    scratch
        .run("deepsum audit m tree/tree --strip-prefix tree")
        .exits(2)
        .mentions("never remapped");
}

#[test]
fn names_match_in_either_normal_form() {
    let scratch = Scratch::with_files(&[("tree/\u{e9}/caf\u{e9}", "a")]);
    scratch.write("list", format!("{}  e\u{301}/cafe\u{301}\n", sha256("a")));
    for options in ["", "--listed", "--only \u{e9}"] {
        assert_eq!(count(&scratch.finds(&format!("audit list tree {options}"), 0, &[]), "ok"), 1);
    }
    scratch.run("deepsum update m tree --from list").exits(0);
    scratch.finds("audit m tree", 0, &[]);
    scratch.finds("diff list m", 0, &[]);
    scratch.finds("diff m list", 0, &[]);
    scratch.write("tree/\u{e9}/caf\u{e9}", "b");
    scratch.finds("audit list tree", 1, &["changed \u{e9}/caf\u{e9}"]);
}

#[test]
fn listed_paths_never_lead_outside_the_root() {
    let scratch = tree();
    scratch.write("secret", "secret");
    let absolute = scratch.path("secret").display().to_string().replace('\\', "/");
    for path in ["../secret", "d/../../secret", &absolute] {
        scratch.write("list", format!("{}{}  {path}\n", sums(str::to_owned), sha256("secret")));
        for options in ["", "--listed"] {
            let ran = scratch.finds(
                &format!("audit list tree {options}"),
                1,
                &[&format!("missing {path}")],
            );
            assert!(ran.text().contains("outside the root"));
        }
    }
}

#[test]
fn a_namesake_does_not_pass_for_a_file_in_a_place_that_exists() {
    let scratch = Scratch::with_files(&[("live/a", "altered"), ("a", "good")]);
    scratch.write(
        "list",
        format!("{}  {}\n", sha256("good"), scratch.path("live").join("a").display()),
    );
    scratch.write("backup/a", "good");
    let from_backup = |root: &[&str]| {
        let mut command = scratch.command("deepsum");
        Ran::of(
            command
                .current_dir(scratch.path("backup"))
                .args(["audit", "../list", "--listed"])
                .args(root),
        )
    };
    from_backup(&[]).exits(1).mentions("--strip-prefix");
    from_backup(&["."]).exits(0);

    scratch.write("list", format!("{}  backup/a\n", sha256("good")));
    scratch.write("backup/backup/b", "the folder exists");
    from_backup(&["."]).exits(1);
}

#[test]
fn a_payload_manifest_covers_only_the_payload() {
    let scratch = tree();
    scratch.rename("tree", "bag/data");
    scratch.write("bag/bagit.txt", "BagIt-Version: 1.0\n");
    scratch.write("manifest-sha256.txt", sums(|name| format!("data/{name}")));
    scratch.finds("audit manifest-sha256.txt bag", 0, &[]);
    scratch.write("bag/data/stray", "stray");
    scratch.finds("audit manifest-sha256.txt bag", 1, &["new data/stray"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_manifest_explains_names_that_differ_only_in_normal_form() {
    let scratch = Scratch::with_files(&[("tree/e\u{301}", "a")]);
    scratch.run("deepsum update m tree").exits(0);
    scratch.rename("tree/e\u{301}", "tree/\u{e9}");
    assert!(scratch.run("deepsum audit m tree").exits(1).text().contains("accents"));
}

#[test]
fn every_command_doubts_the_algorithm_where_every_file_differs() {
    let scratch = Scratch::with_files(&[("tree/a", "alpha"), ("tree/b", "bravo")]);
    for digits in [32, 64] {
        scratch.write("list", format!("{:0digits$}  a\n{:0digits$}  b\n", 1, 2));
        for command in ["audit list tree", "diff list tree", "update m tree --from list"] {
            scratch.run(&format!("deepsum {command}")).exits(1).mentions("another algorithm");
        }
    }
}
