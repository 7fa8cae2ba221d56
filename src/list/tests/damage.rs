//! Damage is reported, and never makes a record disappear.

use super::*;

/// A record may be misread, which fails an audit, or reported. It may not vanish.
#[track_caller]
fn assert_noticed(parts: &[String; 5], place: usize, damaged: &[u8]) {
    let mut pieces = parts.each_ref().map(String::as_bytes);
    pieces[place] = damaged;
    let list = pieces.concat();
    let items = items(&*list);
    let is_noticed = items.len() == 3 || items.iter().any(|item| item.starts_with('!'));
    assert!(is_noticed, "{}\n{items:#?}", list.escape_ascii());
}

#[test]
fn no_damaged_record_passes_for_a_title_or_a_comment() {
    for parts in samples() {
        for place in 1..=3 {
            let record = parts[place].trim_end().as_bytes();
            // Within a digest one place is much like the next.
            let is_inside_digest = |cut: usize| {
                record[cut.saturating_sub(3)..].iter().take(6).all(u8::is_ascii_hexdigit)
            };
            for cut in (1..record.len()).filter(|&cut| cut % 16 == 0 || !is_inside_digest(cut)) {
                let zeroed = [&record[..cut], &vec![0; record.len() - cut]].concat();
                let garbled = [&record[..cut], b"Z", &record[cut + 1..]].concat();
                for left in [&record[..cut], &record[cut..], &zeroed, &garbled] {
                    // Nothing shows that there was ever more to these.
                    if !fields::is_blank(left) && left != b"#" {
                        assert_noticed(&parts, place, &[left, b"\n"].concat());
                    }
                }
            }
            assert_noticed(&parts, place, &vec![0; record.len() + 1]);
        }
    }
}

#[test]
fn a_record_spoilt_to_begin_with_a_hash_sign_is_no_comment() {
    for header in [HASHDEEP, "\n\"Size\",\"MD5\",\"Name\"\n"] {
        for error in ["#N/A", "#DIV/0!", "#NAME?", "#####"] {
            complains(&format!("{header}1,<md5:a>,a\n{error},<md5:b>,b\n"), "line 4: ");
        }
        reads(&format!("{header}1,<md5:a>,a\n#1,<md5:b>,b\n#####,,\n"), &["a|1|md5:a"]);
    }
    complains(&format!("#{}  a\n<md5:b>  b\n", "0".repeat(31)), "line 1: ");
    reads("#<md5:a>  a\n<md5:b>  b\n", &["b||md5:b"]);
}

#[test]
fn reading_goes_on_after_a_damaged_line() {
    let items = items(filled("Name,MD5\n\"a,<md5:a>\nb,<md5:b>\n\"c\",<md5:c>\n"));
    assert!(items[0].starts_with("!list: line 2: a quote is opened"), "{items:#?}");
    assert_eq!(items[1..], ["b||md5:b", "c||md5:c"]);
}

#[test]
fn problems_have_their_line_and_cause() {
    for (record, words) in [
        ("5,xyz,b", "the md5 digest 'xyz' is not hexadecimal"),
        ("5,<sha1:b>,b", "the md5 digest has 40 digits instead of 32"),
        ("5,<md5:b>,", "the record ends before its file name"),
        ("x,<md5:b>,b", "does not begin with a size"),
        ("5,********************************,b", "without being hashed"),
        ("\\5,<md5:b>,b\\q", "unknown escape"),
        ("5,<md5:b>,b\0\0\0c", "NUL bytes"),
    ] {
        let list = format!("{HASHDEEP}1,<md5:a>,a\r\n\n{record}\n");
        complains(&list, "list: line 5: ");
        complains(&list, words);
    }
    complains(&HASHDEEP.replace("md5", "nosuch"), "line 2: unknown algorithm 'nosuch'");
    complains("%%%% HASHDEEP-2.0\n%%%% size,md5,filename\n", "line 1: ");
    complains("%%%% HASHDEEP-1.0\n1,<md5:a>,a\n", "line 2: the header's second line");
    complains("<sha256:a>\n<md5:b>", "line 2: the line seems to be cut short");
    complains("<sha256:a>  a\n<md5:b>\n<sha256:c>  c\n", "line 2: the line seems to be cut short");
    complains("{\"md5\":\"<md5:a>\"}\n{\"md5\":\"<md5:b>\"", "line 2: the JSON is cut short");
    complains("<dfxml>\n<fileobject>", "line 2: malformed XML");
    complains("0123456789abcdef0123\nName,MD5\na,<md5:a>\n", "line 1: ");
}

#[test]
fn half_a_character_at_the_end_is_damage() {
    let wide: Vec<_> = filled("<md5:a>  a\n<").bytes().flat_map(|byte| [byte, 0]).collect();
    assert!(items(&wide[..wide.len() - 1])[1].contains("line 2"));
}

#[test]
fn an_endless_line_is_refused() {
    for start in [HASHDEEP, "<md5:a>  a\n", "Name,MD5\na,<md5:a>\n", "{\"path\":\"", "<dfxml>"] {
        let endless = Cursor::new(filled(start)).chain(std::io::repeat(b'Z'));
        let read = List::read(endless, Path::new("list"), &[]).and_then(|mut list| {
            while list.next_item()?.is_some() {}
            Ok(())
        });
        assert!(read.unwrap_err().to_string().contains("limit of 16 MiB"), "{start}");
    }
}

#[test]
fn mutated_lists_never_panic() {
    const BYTES: &[u8] = b"\0\n\r\t \",;|\\#%*()=<>/{}[]:&0aZ\xff\xfe\xef";
    let lists: Vec<_> = samples().map(|parts| parts.concat().into_bytes()).collect();
    let mut rng = fastrand::Rng::with_seed(4);
    crate::core::mutation::assert_past_header(50, 4000, || {
        let mut list = rng.choice(&lists).unwrap().clone();
        for _ in 0..rng.usize(1..5) {
            let start = rng.usize(..=list.len());
            let end = rng.usize(start..=list.len().min(start + 40));
            let other = rng.choice(&lists).unwrap();
            let (span, new) = match rng.u8(..4) {
                0 => (start..end, &[][..]),
                1 => (start..end, &other[rng.usize(..other.len())..]),
                2 => (start..list.len(), &[][..]),
                _ => (start..start, std::slice::from_ref(rng.choice(BYTES).unwrap())),
            };
            list.splice(span, new.iter().copied());
        }
        exercise(&list)
    });
}
