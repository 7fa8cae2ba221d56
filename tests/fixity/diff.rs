use crate::*;

#[test]
fn lists_of_different_formats_and_places_compare() {
    let scratch = recorded();
    scratch.remove("tree");
    scratch.write("unix", sums(|name| format!("/mnt/a/{name}")));
    scratch.write("windows", sums(|name| format!("D:\\b\\c\\{}", name.replace('/', "\\"))));
    for pair in ["m m", "m unix", "windows m", "unix windows"] {
        assert_eq!(count(&scratch.finds(&format!("diff {pair}"), 0, &[]), "ok"), 4);
    }
    scratch.write("later", sums(|name| format!("/srv/{}", name.replace("d/b", "b"))));
    scratch.finds("diff windows later", 1, &["moved b <d/b"]);
    scratch.finds("diff windows later --allow moved", 0, &["moved b <d/b"]);
    scratch.finds("diff windows later --exclude b", 0, &[]);
    scratch.run("deepsum diff windows later --only typo").exits(2);
}

#[test]
fn relative_prefixes_are_only_stripped_on_request() {
    let scratch = Scratch::new();
    for name in ["one", "two"] {
        scratch.write(name, sums(|path| format!("{name}/{path}")));
    }
    assert_eq!(count(&scratch.run("deepsum diff one two --format json").exits(1), "moved"), 4);
    scratch.finds("diff one two --strip-prefix one --strip-prefix two", 0, &[]);
    scratch.run("deepsum diff one two --strip-prefix three").exits(2);
}

#[test]
fn lists_with_no_algorithm_in_common_have_no_answer() {
    let scratch = recorded();
    scratch.run("deepsum update sha1 tree -c sha1").exits(0);
    scratch.run("deepsum diff m sha1").exits(2).mentions("no algorithm in common");

    let line =
        |(name, content): (&str, &str)| format!("{}  {name}\n", blake3::hash(content.as_bytes()));
    scratch.write("unlabelled", FILES.map(line).concat());
    scratch.run("deepsum diff m unlabelled").exits(2).mentions("-c");
    scratch.run("deepsum diff m unlabelled -c sha256").exits(1);
}

#[test]
fn a_file_with_no_digest_in_common_is_not_a_pass() {
    let (short, long) = ("0".repeat(32), "1".repeat(64));
    let old = format!("{short}  a\n{long}  b\n");
    let scratch =
        Scratch::with_files(&[("old", &old), ("new", &format!("{short}  a\n{short}  b\n"))]);
    assert_eq!(count(&scratch.finds("diff old new", 2, &[]), "unchecked"), 1);
}

/// Saves what `deepsum -r` prints, which has absolute paths.
fn hash(scratch: &Scratch, arguments: &str, list: &str) {
    scratch.write(list, scratch.run(&format!("deepsum -r {arguments}")).exits(0).text());
}

#[test]
fn a_move_of_the_only_folder_is_not_mapped_away() {
    for format in ["hashdeep", "sum"] {
        for to in ["trash", "st/2024", "2024/deeper"] {
            let scratch = Scratch::with_files(&[("st/2024/f", "1"), ("st/2024/g", "2")]);
            let arguments = format!("st -c sha256 --format {format}");
            hash(&scratch, &arguments, "old");
            scratch.rename("st/2024", "aside");
            scratch.rename("aside", &format!("st/{to}"));
            hash(&scratch, &arguments, "new");
            for pair in ["old new", "new old"] {
                let ran = scratch.run(&format!("deepsum diff {pair} --format json")).exits(1);
                assert_eq!(count(&ran, "moved"), 2, "{format} {to} {pair}");
            }
        }
    }
}

#[test]
fn a_header_says_where_the_tree_begins() {
    let scratch = recorded();
    hash(&scratch, "tree", "old");
    scratch.rename("tree", "copy");
    hash(&scratch, "copy", "new");
    assert_eq!(count(&scratch.finds("diff old new", 0, &[]), "ok"), 4);
    scratch.rename("copy", "outer/inner");
    hash(&scratch, "outer", "deeper");
    scratch.rename("outer/inner", "tree");
    for command in ["diff m deeper", "diff old deeper", "audit deeper tree"] {
        let ran = scratch.run(&format!("deepsum {command} --format json")).exits(1);
        assert_eq!(count(&ran, "moved"), 4, "{command}");
    }
}

#[test]
fn without_headers_only_mount_points_are_taken_for_one_tree() {
    let scratch = Scratch::new();
    let write = |old: &str, new: &str| {
        scratch.write("old", sums(|name| format!("{old}/{name}")));
        scratch.write("new", sums(|name| format!("{new}/{name}")));
    };
    for (old, new) in [("/mnt/a", "/mnt/b/c"), ("/srv/a", "/data/a"), ("D:/a", "E:/b")] {
        write(old, new);
        assert_eq!(count(&scratch.finds("diff old new", 0, &[]), "ok"), 4);
    }
    for (old, new) in [("/srv/a", "/srv/bb"), ("D:/a", "D:/bb"), ("/mnt/a", "/mnt/a/b")] {
        write(old, new);
        let options = format!("--strip-prefix {new}/ --strip-prefix {old}/");
        scratch.run("deepsum diff old new").exits(1).mentions(&options);
        assert_eq!(count(&scratch.finds(&format!("diff old new {options}"), 0, &[]), "ok"), 4);
    }
}

#[test]
fn either_side_may_be_a_folder() {
    let scratch = recorded();
    scratch.write("list", sums(|name| format!("/mnt/old/{name}")));
    FILES.iter().for_each(|(name, content)| scratch.write(format!("copy/{name}"), content));
    assert_eq!(count(&scratch.finds("diff tree copy", 0, &[]), "ok"), 4);
    scratch.rot("copy/a");
    scratch.rename("copy/e/f", "copy/z");
    for old in ["tree", "m", "list"] {
        scratch.finds(&format!("diff {old} copy"), 1, &["changed a", "moved z <e/f"]);
        scratch.finds(&format!("diff copy {old}"), 1, &["changed a", "moved e/f <z"]);
    }
    scratch.finds("diff tree copy --only d", 0, &[]);
    scratch.run("deepsum diff tree absent").exits(2);
}

#[test]
fn two_plain_files_are_compared_by_their_bytes() {
    let scratch = Scratch::new();
    let lock = format!("[package]\nname = \"x\"\nchecksum = \"{}\"\nversion = 1", sha256(""));
    for content in ["\x7fELF\0\0 1", "text 1", "{\"version\": 1}", &lock] {
        scratch.write("old", content);
        scratch.write("new", content);
        assert_eq!(count(&scratch.finds("diff old new", 0, &[]).mentions("bytes"), "ok"), 1);
        scratch.write("new", content.replace(" 1", " 2"));
        scratch.finds("diff old new", 1, &["changed new"]);
    }
}

#[test]
fn a_damaged_list_is_no_plain_file() {
    let scratch = recorded();
    let whole = String::from_utf8(scratch.read("m")).unwrap();
    let short = sums(str::to_owned).lines().map(|line| format!("{}\n", &line[1..])).collect();
    let damaged: [String; 5] = [
        whole[..whole.len() - 9].into(),
        whole[..20].into(),
        whole.replace("size,md5", "size,mdx"),
        short,
        String::new(),
    ];
    for list in damaged {
        scratch.write("list", &list);
        scratch.run("deepsum diff list list").exits(2);
        scratch.run("deepsum diff list list --as-files").exits(0);
    }
    scratch.run("deepsum diff m tree/a").exits(2).mentions("not a hash list");
}

#[test]
#[cfg(unix)]
#[ignore = "needs tar"]
fn archives_that_differ_around_their_files_are_told_apart() {
    use std::os::unix::fs::PermissionsExt;

    use crate::containers::pack;
    let scratch = tree();
    pack(&scratch, "old.tar tree");
    assert_eq!(scratch.finds("diff old.tar old.tar --track mode,owner", 0, &[]).stderr, "");
    fs::set_permissions(scratch.path("tree/a"), fs::Permissions::from_mode(0o755)).unwrap();
    pack(&scratch, "new.tar tree");
    scratch.finds("diff old.tar new.tar", 0, &[]).mentions("own bytes differ");
    scratch.finds("diff old.tar new.tar --track exec", 1, &["changed tree/a"]);
    scratch.finds("diff old.tar tree --track mode", 1, &["changed a"]);
    scratch.finds("diff old.tar new.tar --as-files", 1, &["changed new.tar"]);

    scratch.rename("tree", "other");
    pack(&scratch, "other.tar other");
    scratch
        .finds("diff new.tar other.tar", 0, &[])
        .mentions("new.tar/tree")
        .mentions("other.tar/other");
}

#[test]
#[cfg(unix)]
fn what_is_tracked_must_be_known_on_both_sides() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = recorded();
    scratch.run("deepsum diff m tree --track exec").exits(2).mentions("does not record");
    scratch.write("copy", scratch.read("tree/a"));
    fs::set_permissions(scratch.path("copy"), fs::Permissions::from_mode(0o755)).unwrap();
    scratch.finds("diff tree/a copy", 0, &[]);
    scratch.finds("diff tree/a copy --track exec", 1, &["changed copy"]);
}

#[test]
fn an_allowed_change_passes_although_nothing_matches() {
    let scratch = Scratch::with_files(&[("old/a", "one"), ("new/a", "two")]);
    scratch.finds("diff old new --allow changed", 0, &["changed a"]);
    scratch.finds("diff old/a new/a --allow changed", 0, &["changed new/a"]);
}
