use crate::*;

#[test]
fn an_intact_tree_passes_and_every_file_is_read() {
    let scratch = recorded();
    let ran = scratch.run("deepsum audit m tree").exits(0);
    assert_eq!((ran.text().as_str(), ran.stderr.as_str()), ("summary: 4 ok\n", ""));
    assert_eq!(scratch.run("deepsum audit -v m tree").lines()[0], "ok         a");
}

#[test]
fn the_report_has_a_line_for_each_finding() {
    let scratch = recorded();
    scratch.write("tree/twin", "foxtrot\n");
    scratch.run("deepsum update m tree").exits(0);
    scratch.edit("tree/a", "alpha\r\n");
    scratch.rename("tree/d/b", "tree/b");
    scratch.write("tree/b2", "bravo\n");
    scratch.rot("tree/d/c");
    scratch.remove("tree/e");
    scratch.write("tree/n", "november\n");
    let expected = [
        "changed    (differs only in line endings) a",
        "moved      d/b -> b",
        "copied     d/b -> b2",
        "corrupt    d/c",
        "missing    (content survives at twin) e/f",
        "new        n",
        "summary: 1 ok, 1 changed, 1 corrupt, 1 moved, 1 copied, 1 new, 1 missing",
    ];
    assert_eq!(scratch.run("deepsum audit m tree").exits(1).lines(), expected);
}

#[test]
fn an_emptied_or_overwritten_file_is_not_moved() {
    let scratch = tree();
    scratch.write("tree/empty", "");
    scratch.run("deepsum update m tree").exits(0);
    scratch.remove("tree/empty");
    scratch.edit("tree/a", "");
    scratch.rename("tree/d/c", "tree/d/b");
    let expected = ["changed a", "changed d/b", "missing d/c @d/b", "missing empty"];
    scratch.finds("audit m tree", 1, &expected);
}

#[test]
fn allowed_findings_are_reported_and_do_not_fail() {
    let scratch = recorded();
    scratch.rename("tree/a", "tree/z");
    scratch.write("tree/n", "new");
    scratch.finds("audit m tree --allow new", 1, &["new n", "moved z <a"]);
    scratch.finds("audit m tree --allow new,moved", 0, &["new n", "moved z <a"]);
    scratch.run("deepsum audit m tree --allow unreadable").exits(2);
}

#[test]
fn a_selection_limits_both_the_tree_and_the_list() {
    let scratch = recorded();
    scratch.remove("tree/a");
    scratch.write("tree/d/x.tmp", "x");
    scratch.finds("audit m tree --only d", 1, &["new d/x.tmp"]);
    for only in ["d", "./d/", "tree/d"] {
        let ran = scratch.finds(&format!("audit m tree --only {only} --exclude *.tmp"), 0, &[]);
        assert_eq!(count(&ran, "ok"), 2);
    }
    scratch.finds("audit m tree --only a", 1, &["missing a"]);
    scratch.run("deepsum audit m tree --only d --only typo").exits(2).mentions("typo");
    scratch.run("deepsum audit m tree --only ../tree/../m").exits(2);
    scratch.run("deepsum audit m tree --exclude *").exits(2).mentions("nothing was audited");
}

#[test]
fn listed_ignores_what_the_list_does_not_name() {
    let scratch = recorded();
    scratch.write("tree/other/n", "new");
    scratch.finds("audit m tree --listed", 0, &[]);
    scratch.rename("tree/d/b", "tree/d/z");
    scratch.finds("audit m tree --listed", 1, &["missing d/b"]);
}

#[test]
fn quick_never_says_ok() {
    let scratch = recorded();
    scratch.rot("tree/a");
    let ran = scratch.finds("audit m tree --quick", 0, &[]).mentions("no content was verified");
    assert_eq!((count(&ran, "ok"), count(&ran, "unchecked")), (0, 4));
    scratch.edit("tree/d/b", "longer than it was");
    scratch.rename("tree/e/f", "tree/f");
    scratch.finds("audit m tree --quick", 1, &["changed d/b", "missing e/f", "new f"]);
}

#[test]
fn line_endings_are_explained_and_never_forgiven() {
    for (listed, found, is_explained) in [
        ("a\nb\n", "a\r\nb\r\n", true),
        ("a\r\nb\r\n", "a\nb\r\n", true),
        ("a\nb\n", "a\r\nc\r\n", false),
        ("a\0\n", "a\0\r\n", false),
    ] {
        let scratch = Scratch::with_files(&[("t", found)]);
        scratch.write("list", format!("{}  t\n", sha256(listed)));
        let ran = scratch.finds("audit list", 1, &["changed t"]);
        assert_eq!(ran.text().contains("line endings"), is_explained, "{found:?}");
    }
}

#[test]
fn a_list_and_its_sidecars_are_never_walked() {
    let scratch = tree();
    scratch.run("deepsum update tree/d/m tree").exits(0);
    scratch.write("tree/d/m.prev", "old");
    scratch.write("tree/d/m.minisig", "signature");
    scratch.finds("audit tree/d/m tree --resume tree/progress", 0, &[]);
    scratch.write("tree/m.state", "in another folder");
    scratch.finds("audit tree/d/m tree", 1, &["new m.state"]);
    scratch.finds("audit tree/d/m tree --resume tree/m", 1, &["new m.state"]);

    let scratch = tree();
    scratch.write("tree/SUMS", sums(str::to_owned) + &sha256("") + "  SUMS\n");
    scratch.finds("audit tree/SUMS tree", 0, &[]).mentions("passed over 1 record of itself");
    let mut command = scratch.command("deepsum");
    let report = fs::File::create(scratch.path("tree/report")).unwrap();
    Ran::of(command.args(["audit", "tree/SUMS", "tree"]).stdout(report)).exits(0);
}

#[test]
fn repeated_entries_must_agree() {
    let scratch = tree();
    let list = sums(str::to_owned) + &sums(|name| format!("./{name}"));
    scratch.write("list", &list);
    assert_eq!(count(&scratch.finds("audit list tree", 0, &[]), "ok"), 4);
    scratch.write("list", list + &sha256("other") + "  a\n");
    scratch.run("deepsum audit list tree").exits(2).mentions("line 9").mentions("line 1");
}

#[test]
fn a_list_that_cannot_prove_anything_is_refused() {
    let scratch = tree();
    let md5 = "0123456789abcdef0123456789abcdef";
    let header = "%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n";
    for (list, message) in [
        (sums(str::to_owned) + "0123  cut\n", "line 5"),
        (sha256("alpha\n"), "triage"),
        (format!("{header}4,{md5},a offset 0-3\n2,{md5},a offset 4-5\n"), "pieces"),
        ("%%%% HASHDEEP-1.0\n%%%% size,ssdeep,filename\n6,3:abc:def,a\n".into(), "triage"),
    ] {
        scratch.write("list", list);
        assert_eq!(scratch.run("deepsum audit list tree").exits(2).mentions(message).text(), "");
    }
    scratch.write("list", header);
    scratch.run("deepsum audit list tree --listed").exits(2);
    scratch.run("deepsum audit list tree -c sha1").exits(2).mentions("md5");
    scratch.run("deepsum audit list absent").exits(2).mentions("absent");
    scratch.run("deepsum audit absent tree").exits(2).mentions("absent");
}

#[test]
fn an_unlabelled_digest_is_settled_by_the_data() {
    let scratch = Scratch::new();
    let names: Vec<_> = (10..40).map(|number| number.to_string()).collect();
    names.iter().for_each(|name| scratch.write(format!("tree/{name}"), name));
    let line = |name: &String| format!("{}  {name}\n", blake3::hash(name.as_bytes()));
    for list in ["list", "SHA256SUMS"] {
        scratch.write(list, names.iter().map(line).collect::<String>());
        assert_eq!(count(&scratch.finds(&format!("audit {list} tree"), 0, &[]), "ok"), 30);
    }
    names[..20].iter().for_each(|name| scratch.write(format!("tree/{name}"), "edited"));
    let ran = scratch.run("deepsum audit list tree --format json").exits(1);
    assert_eq!((count(&ran, "changed"), count(&ran, "ok")), (20, 10));
    let ran = scratch.run("deepsum audit list tree --format json -c sha256").exits(1);
    assert_eq!(count(&ran, "changed"), 30);
    let ran = scratch.run("deepsum audit list tree --only 10").exits(1);
    ran.mentions("are of another algorithm");
}

#[test]
fn a_path_that_no_walk_could_find_is_refused_by_its_line() {
    let scratch = tree();
    let list = |path: String| {
        scratch.write("list", format!("{}{}  {path}b\n", sums(str::to_owned), sha256("")));
    };
    for path in ["a/".repeat(4096), "a\\".repeat(4096), "a".repeat(1 << 20)] {
        list(path);
        for command in ["audit list tree --listed", "diff list list"] {
            scratch
                .run(&format!("deepsum {command}"))
                .exits(2)
                .mentions("limit")
                .mentions("line 5");
        }
    }
    list("a/".repeat(4095));
    assert_eq!(count(&scratch.finds("diff list list", 0, &[]), "ok"), 5);
}

#[test]
fn a_dash_reads_the_list_from_standard_input() {
    let (scratch, list) = (recorded(), sums(str::to_owned));
    scratch.pipe(&list, "deepsum audit - tree").exits(0);
    scratch.pipe(&list, "deepsum diff m -").exits(0);
    scratch.pipe(&list, "deepsum diff - -").exits(2).mentions("given twice");
    scratch.pipe(&list, "deepsum audit - tree --pubkey key").exits(2).mentions("to be a file");
    scratch.pipe(&list, "deepsum update adopted tree --from -").exits(0);
    assert_eq!(scratch.read("adopted"), scratch.read("m"));
    scratch.edit("tree/a", "other\n");
    let ran = scratch.pipe(&list, "deepsum audit - tree").exits(1);
    assert_eq!(ran.lines(), ["changed    a", "summary: 3 ok, 1 changed"]);
}

#[test]
fn the_library_passes_notices_on() {
    let scratch = tree();
    scratch.write("list", sums(|name| format!("/mnt/old/{name}")));
    let (sender, notices) = std::sync::mpsc::channel();
    let tree = deepsum::Tree::new(scratch.path("tree"))
        .on_notice(move |notice| sender.send(notice.to_string()).unwrap());
    assert!(tree.audit(scratch.path("list"), |_| {}).unwrap().is_verified());
    assert!(notices.try_recv().unwrap().ends_with("mapped the prefix /mnt/old/ to the root"));
}

#[test]
fn allowed_findings_make_no_pass_of_an_audit_that_verified_nothing() {
    let scratch = tree();
    scratch.write("list", sums(|name| format!("{name}.gone")));
    for flags in ["--listed --allow missing", "--quick --allow missing,new"] {
        scratch
            .run(&format!("deepsum audit list tree {flags}"))
            .exits(2)
            .mentions("nothing was verified");
    }
}

#[test]
fn one_digest_with_many_sizes_is_many_contents() {
    let scratch = Scratch::with_files(&[("tree/x", "alpha\n")]);
    let rows: String =
        (0..30_000).map(|size| format!("{size},{},{size}\n", sha256("alpha\n"))).collect();
    scratch.write("list", format!("%%%% HASHDEEP-1.0\n%%%% size,sha256,filename\n{rows}"));
    assert!(scratch.run("deepsum audit list tree").exits(1).text().contains("moved      6 -> x"));
}

/// The checkpoint shows that the list is not SHA-256, which is all that `d/b` is first hashed with.
#[cfg(target_os = "linux")]
#[test]
fn a_resumed_audit_compares_by_the_algorithm_that_its_checkpoint_settles() {
    let scratch = tree();
    let line = |(name, text): (&str, &str)| format!("{}  {name}\n", blake3::hash(text.as_bytes()));
    scratch.write("list", FILES.map(line).concat());
    interrupt_audit(&scratch, "list", "e/f");
    scratch.edit("tree/d/b", "BRAVO\n");
    scratch.finds("audit list tree --resume progress", 1, &["changed d/b"]).mentions("resuming");
}
