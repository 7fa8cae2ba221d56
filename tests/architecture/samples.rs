//! Small crates that show what each rule finds, and what it lets pass.

use crate::modules::Sources;
use crate::rules::*;

fn sample(files: &[(&str, &str)]) -> Sources {
    files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect()
}

#[test]
fn a_folder_outside_the_table_is_found() {
    let sources =
        sample(&[("lib.rs", ""), ("tree/mod.rs", ""), ("helpers/a.rs", ""), ("helpers/b.rs", "")]);
    assert_eq!(unlisted_folders(&sources), ["src/helpers is not in the table of layers"]);
}

#[test]
fn a_use_of_a_later_layer_is_found_however_it_is_spelt() {
    let with_tree = |code| {
        uses_of_later_layers(&sample(&[
            ("lib.rs", "mod tree; mod jobs; pub use jobs::run;"),
            ("jobs/mod.rs", "mod hash; pub use hash::*; use crate::tree::Walk;"),
            ("jobs/hash.rs", "pub fn run() {}"),
            ("tree/mod.rs", &format!("pub struct Walk; {code}")),
        ]))
    };
    for code in [
        "use crate::jobs::run;",
        "pub use crate::{jobs::{hash::run as go,}, tree};",
        "use crate::jobs::{self}; fn f() { jobs::run() }",
        "use super::jobs::*; fn f() { run() }",
        "fn f<'a>() { g('\"', r#\"\"\"#, crate::run) }",
        "#[cfg(test)] fn t<A, B>() {} mod inner { use super::super::run; }",
    ] {
        assert_eq!(with_tree(code), ["src/tree/mod.rs:1 uses run from src/jobs/hash.rs"], "{code}");
    }
    for code in [
        "// crate::run()",
        "const A: &str = \"\\\" crate::run()\";",
        "#[cfg(test)] mod tests { use crate::run; }",
    ] {
        assert!(with_tree(code).is_empty(), "{code}");
    }
}

#[test]
fn a_circle_is_found_through_reexports() {
    let with_parent = |code| {
        import_circles(&sample(&[
            ("lib.rs", "mod list;"),
            (
                "list/mod.rs",
                &format!("mod a; mod b; pub use a::A; pub use b::B; pub struct Shared; {code}"),
            ),
            ("list/a.rs", "pub struct A(super::B);"),
            ("list/b.rs", "use super::Shared; pub struct B(Shared);"),
        ]))
    };
    assert!(with_parent("").is_empty());
    let circle = "a circle of 3 files:
    src/list/a.rs -> src/list/b.rs: B
    src/list/b.rs -> src/list/mod.rs: Shared
    src/list/mod.rs -> src/list/a.rs: A";
    assert_eq!(with_parent("fn load() -> A {}"), [circle]);
}

#[test]
fn unsafe_code_elsewhere_is_found() {
    let code = "// unsafe\nfn f() { unsafe {} }";
    let sources =
        sample(&[("lib.rs", "mod sys; mod tree;"), ("sys/mod.rs", code), ("tree/mod.rs", code)]);
    assert_eq!(
        misplaced_unsafe(&sources),
        ["src/tree/mod.rs:2 is unsafe, outside sys and the kernels"]
    );
}
