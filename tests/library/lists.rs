//! Reading a list.

use deepsum::{Error, List};

use crate::*;

#[test]
fn every_format_that_we_write_is_read() {
    let (scratch, _) = tree();
    for format in ["hashdeep", "bsd", "json", "csv", "dfxml"] {
        let ran = scratch.run(&format!("deepsum hash tree/a -c sha256 --format {format}")).exits(0);
        scratch.write("list", ran.stdout);
        let files = List::open(scratch.path("list")).unwrap().collect::<Result<Vec<_>, _>>();
        let [file] = &files.unwrap()[..] else { panic!("{format} has one record") };
        assert_eq!(
            (file.path.as_deref(), file.is_guess),
            (Some(&b"tree/a"[..]), false),
            "{format}"
        );
        let digests = file.digests.iter().map(|(name, it)| (name, const_hex::encode(it)));
        assert_eq!(Vec::from_iter(digests), [("sha256".into(), SHA256_OF_ABC.into())]);
    }
}

#[test]
fn a_guess_and_a_damaged_line_are_told() {
    let line = format!("{SHA256_OF_ABC}  a\n");
    let scratch = Scratch::with_files(&[("list", &format!("{line}{line}not a record\n{line}"))]);
    let read = Vec::from_iter(List::open(scratch.path("list")).unwrap());
    let [Ok(first), Ok(_), Err(Error::Damaged { line: Some(3), .. }), Ok(last)] = &read[..] else {
        panic!("{read:?}")
    };
    assert_eq!((first.is_guess, first.digests.size(), last.line), (true, None, 4));

    let named = List::open_as(scratch.path("list"), "blake3").unwrap().next().unwrap().unwrap();
    assert_eq!((named.is_guess, named.digests.hex("blake3")), (false, Some(SHA256_OF_ABC.into())));
    assert!(matches!(List::open(scratch.path("absent")), Err(Error::Io { .. })));
}
