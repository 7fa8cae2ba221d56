//! Lists that were made by reading through links.

use std::os::unix::fs::symlink;

use crate::*;

/// [`tree`], with links to a file, to a folder, and to one of each outside it.
fn linked(has_outer_links: bool) -> Scratch {
    let scratch = tree();
    scratch.write("outside/x", "x-ray\n");
    let inner = [("file", "a"), ("e/folder", "../d"), ("chain", "e/folder/b")];
    let outer = [("out", "../outside"), ("d/out", "../../outside/x")];
    for (link, target) in inner.iter().chain(outer.iter().filter(|_| has_outer_links)) {
        symlink(target, scratch.path(format!("tree/{link}"))).unwrap();
    }
    scratch.run("deepsum -r tree -W list").exits(0);
    scratch
}

#[test]
fn our_own_list_passes_on_the_untouched_tree() {
    let scratch = linked(true);
    let commands =
        ["audit list tree", "audit list tree --listed", "diff list tree", "diff tree list"];
    for command in commands {
        assert_eq!(count(&scratch.finds(command, 0, &[]), "ok"), 11, "{command}");
    }
    scratch.run("deepsum check list").exits(0);
    scratch.run("deepsum audit list tree").mentions("out of the root");

    scratch.rot("outside/x");
    for command in commands {
        scratch.finds(command, 1, &["changed d/out", "changed e/folder/out", "changed out/x"]);
    }
    scratch.rot("outside/x");
    scratch.write("outside/y", "yankee\n");
    scratch.finds("audit list tree", 1, &["new out/y"]);
    scratch.finds("audit list tree --listed", 0, &[]);
}

#[test]
fn a_manifest_of_the_same_tree_agrees_with_it() {
    let scratch = linked(false);
    scratch.run("deepsum update m tree").exits(0);
    for pair in ["m list", "list m"] {
        assert_eq!(count(&scratch.finds(&format!("diff {pair}"), 0, &[]), "ok"), 8);
    }
    scratch.remove("tree/file");
    symlink("d/c", scratch.path("tree/file")).unwrap();
    scratch.run("deepsum update later tree").exits(0);
    scratch.finds("diff list later", 1, &["changed file"]);

    let scratch = linked(true);
    scratch.run("deepsum update m tree").exits(0);
    scratch.run("deepsum diff m list").exits(2);
}

#[test]
fn a_manifest_can_begin_from_it() {
    let scratch = linked(true);
    scratch.rot("outside/x");
    scratch.run("deepsum update m tree --from list").exits(2).mentions("d/out");
    assert!(!scratch.path("m").exists());
    scratch.rot("outside/x");
    scratch.run("deepsum update m tree --from list").exits(0);
    scratch.run("deepsum update plain tree").exits(0);
    assert_eq!(scratch.read("m"), scratch.read("plain"));
}

#[test]
fn a_file_behind_a_linked_folder_is_never_just_missing() {
    let scratch = Scratch::with_files(&[("root/usr/bin/tool", "tool"), ("root/readme", "text")]);
    scratch.write("list", format!("{}  bin/tool\n{}  readme\n", sha256("tool"), sha256("text")));
    let audit = "audit list root --listed --allow missing";
    let link_to = |target: &str| {
        _ = fs::remove_file(scratch.path("root/bin"));
        symlink(target, scratch.path("root/bin")).unwrap();
    };
    link_to("usr/bin");
    assert_eq!(count(&scratch.finds(audit, 0, &[]), "ok"), 2);
    scratch.rot("root/usr/bin/tool");
    scratch.finds(audit, 1, &["changed bin/tool"]);
    // The second means the root's own folder, which this machine has too.
    for target in ["nowhere", "/usr/bin"] {
        link_to(target);
        scratch.finds(audit, 2, &["unreadable bin/tool"]);
    }
}
