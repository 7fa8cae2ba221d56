//! The flags of hashdeep and md5deep, `merge` and `generate`, through the binary.

mod bugs;
mod expect;
mod formats;
mod generate;
mod hashdeep;
mod md5deep;
#[cfg(unix)]
mod names;
mod output;
mod shares;
#[path = "../support/mod.rs"]
mod support;
#[cfg(windows)]
mod windows;

use support::{Ran, Scratch};

const A_MD5: &str = "9f9f90dbe3e5ee1218c86b8839db1995";
const A_SHA256: &str = "b6a98d9ce9a2d9149288fa3df42d377c3e42737afdcdaf714e33c0a100b51060";
const B_MD5: &str = "f0cf2a92516045024a0c99147b28f05b";
const EMPTY_MD5: &str = "d41d8cd98f00b204e9800998ecf8427e";
/// Of `alph` and `a\n`: the pieces of `a` under `-p 4`.
const A_PIECES_MD5: [&str; 2] =
    ["cd30fc009040d49722de3e27fd34417b", "60b725f10c9c85c70d97880dfe8191b3"];

/// Two files, `a` and `b`, with `k` and `m`: the lists that hashdeep and md5deep make of `a`.
fn sample() -> Scratch {
    let k = format!("%%%% HASHDEEP-1.0\n%%%% size,md5,sha256,filename\n6,{A_MD5},{A_SHA256},a\n");
    let m = format!("{A_MD5}  a\n");
    Scratch::with_files(&[("a", "alpha\n"), ("b", "beta\n"), ("k", &k), ("m", &m)])
}

/// Keeps a command's output in a file.
#[track_caller]
fn save(scratch: &Scratch, name: &str, line: &str) {
    scratch.write(name, scratch.run(line).exits(0).stdout);
}

fn text_of(scratch: &Scratch, name: &str) -> String {
    String::from_utf8(scratch.read(name)).unwrap()
}

/// The lines of a run, with the platform's separator as `/`.
fn slashed(ran: &Ran) -> Vec<String> {
    ran.lines().iter().map(|line| line.replace(std::path::MAIN_SEPARATOR, "/")).collect()
}

/// Reads a whole document, and gives the text of each element of one name.
#[track_caller]
fn xml_texts(document: &[u8], tag: &str) -> Vec<String> {
    use quick_xml::events::Event;

    let document = str::from_utf8(document).unwrap();
    let (mut reader, mut open, mut texts) = (quick_xml::Reader::from_str(document), 0, Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(start) if start.name().as_ref() == tag => {
                let span = reader.read_to_end(start.name()).unwrap();
                texts.push(document[span.start as usize..span.end as usize].to_owned());
            }
            Event::Start(_) => open += 1,
            Event::End(_) => open -= 1,
            Event::Text(text) if open <= 1 => assert!(text.trim_ascii().is_empty(), "bare text"),
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(open, 0, "an element is left open");
    texts
}
