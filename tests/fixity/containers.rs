//! An archive or an image as the root, as a side of a diff, or as a replica.

use std::process::Command;

use crate::*;

fn run_tool(scratch: &Scratch, line: &str) {
    let mut words = line.split(' ');
    Ran::of(Command::new(words.next().unwrap()).args(words).current_dir(scratch.root())).exits(0);
}

/// Runs `tar`, which compresses as the archive's name says.
pub fn pack(scratch: &Scratch, arguments: &str) {
    run_tool(scratch, &format!("tar caf {arguments}"));
}

/// Every command must take `x`, as `make` leaves it, for `tree`, and name a file that differs.
fn stands_for_the_tree(x: &str, make: impl Fn(&Scratch)) {
    let scratch = recorded();
    scratch.write("list", sums(str::to_owned));
    make(&scratch);
    scratch.run(&format!("deepsum update own {x}")).exits(0);
    scratch.finds(&format!("update own {x}"), 0, &[]);
    let commands =
        ["audit m X", "audit own X", "audit list X", "diff m X", "diff tree X", "diff X m"];
    let commands = commands.map(|command| command.replace('X', x));
    for command in &commands {
        assert_eq!(count(&scratch.finds(command, 0, &[]), "ok"), 4, "{command}");
    }

    scratch.rot("tree/a");
    scratch.remove("tree/d");
    let repaired = ["repaired a", "repaired d/b", "repaired d/c"];
    scratch.finds(&format!("audit m tree --repair-from {x} --restore a"), 0, &repaired);

    scratch.rot("tree/e/f");
    scratch.remove(x);
    make(&scratch);
    scratch.rot("tree/e/f");
    for command in &commands {
        let ran = scratch.run(&format!("deepsum {command}")).exits(1);
        assert!(ran.text().contains("e/f\nsummary: 3 ok, 1 c"), "{command}\n{}", ran.text());
    }
    let ran = scratch.run(&format!("deepsum update own {x} --accept")).exits(1);
    assert!(ran.text().contains("needs --accept-file"), "{}", ran.text());
}

#[test]
#[ignore = "needs tar"]
fn a_tar_of_the_folder_itself() {
    stands_for_the_tree("x.tar", |scratch| pack(scratch, "x.tar tree"));
}

#[test]
#[ignore = "needs tar"]
fn a_compressed_tar_in_another_order() {
    stands_for_the_tree("x.tgz", |scratch| pack(scratch, "x.tgz -C tree e d/c a d/b"));
}

#[test]
#[ignore = "needs mkfs.ext4"]
fn an_ext4_image() {
    stands_for_the_tree("x.img", |scratch| run_tool(scratch, "mkfs.ext4 -q -d tree x.img 2M"));
}
