//! Lists after editors, shells and spreadsheets have saved them.

use super::*;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    for parts in samples() {
        let text = parts.concat().replace(".txt", "é動😀.txt");
        let expected = items(&*text);
        assert!(expected.len() == 3 && !expected.concat().contains('!'), "{text}{expected:#?}");
        let (marked, crlf) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
        for saved in [
            marked.clone().into(),
            crlf.clone().into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', "\r\r\n").into(),
            text.replacen('\n', "\r\n", 2).into(),
            text.replace('\n', "\n \n\n").into(),
            text.trim_end().into(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(&crlf, u16::to_le_bytes),
            utf16(&crlf, u16::to_be_bytes),
            marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect::<Vec<u8>>(),
        ] {
            assert_eq!(items(&*saved), expected, "{}", saved.escape_ascii());
        }
    }
}

#[test]
fn utf16_keeps_an_unpaired_surrogate() {
    let list = utf16(&filled("\u{feff}<md5:a>  b"), u16::to_le_bytes);
    let mut list = open_bytes([&list[..], b"\x00\xd8\n\0"].concat()).unwrap();
    assert_eq!(list.next_entry().unwrap().unwrap().name, Some(&b"b\xed\xa0\x80"[..]));
}

/// Delivers a few bytes at a time, as a pipe may.
struct Trickle(Cursor<Vec<u8>>, fastrand::Rng);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.1.usize(1..100).min(buffer.len());
        self.0.read(&mut buffer[..count])
    }
}

#[test]
fn lists_longer_than_the_buffer_stream_through_a_pipe() {
    for (seed, [before, a, b, c, after]) in samples().enumerate() {
        let records = [a, b, c].concat().replace(".txt", "😀.txt");
        let copies = 2 * input::HEAD_BYTES / records.len();
        let text = [before, records.repeat(copies), after].concat();
        let bytes = if seed % 2 == 0 { utf16(&text, u16::to_le_bytes) } else { text.into() };
        let pipe = Trickle(Cursor::new(bytes), fastrand::Rng::with_seed(seed as u64));
        let mut list = List::read(pipe, Path::new("pipe"), &[]).unwrap();
        let mut read = Vec::new();
        while let Some(entry) = list.next_entry().unwrap() {
            read.push((entry.name.map(Vec::from), entry.digests().next().unwrap().bytes.to_vec()));
        }
        assert_eq!(read.len(), 3 * copies, "{records}");
        assert!(read.chunks(3).all(|three| three == &read[..3]), "{records}");
    }
}

#[test]
fn a_table_survives_a_spreadsheet() {
    for table in [
        "File name,Size,MD5\n\"a, b\",1024,<md5:a>\n",
        "FILENAME;size (bytes);md5 Checksum\na, b;1.024;<MD5:a>\n;;\n",
        "sep=\t\nHash\tPath\tLength\n<md5:a>\ta, b\t1\u{a0}024\n",
        "MD5 hashes\nExported:,2024-01-02\n,,\nName,Size,MD5,\n# note, long\n\"a, b\",\"1,024\",<md5:a>,\n",
        "File,Fixity,\nFile name,Size,MD5\na, b,1024.0,'<md5:a>\n",
        "Name , Size , MD5 \n\"a, b\" , 1024 , <md5:a> \n",
        "\"id\",\"MD5\",\"Notes\",\"Size\",\"Name\"\n\"1\",\"<md5:a>\",\"x\ny\",\"1024\",\"a, b\"\n",
        "| Name | Size | MD5 |\n|---|---|---|\n| a, b | 1024 bytes | <md5:a> |\n",
        "Objekt;Größe;Wert\na, b;1024;<md5:a>\n",
        "\"Name,Size,MD5\"\n\"\"\"a, b\"\",1024,<md5:a>\"\n",
        "Name,Size,MD5\nName,Size,MD5\na, b,1024,<md5:a>\n\u{feff}Name,Size,MD5\n",
        "Fixity of box 3\n\n%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n1024,<md5:a>,a, b\n",
        "Name,Size,MD5,Remarks\n\"a, b\",1024,<md5:a>,\n,,,checked\n",
        "%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n\"1,024\",<md5:a>,a, b\n",
        "%%%% HASHDEEP-1.0\nfilename,md5,%%%% size\n## x\n\"a, b\",<md5:a>,1024\n",
        "%%%% HASHDEEP-1.0 \n%%%% size,md5,filename \n1024,<md5:a>,a, b \n",
        "%%%% HASHDEEP-1.0,,,\n%%%% size,md5,filename,\n## x,,,\n1024,<md5:a>,a, b\n",
        "%%%% HASHDEEP-1.0;;;\n%%%% size;md5;filename;\n## x;;;\n1 024;<md5:a>;a; b\n",
        "\"%%%% HASHDEEP-1.0\"\n\"%%%% size\",\"md5\",\"filename\"\n\"## x\"\n\"1024\",\"<md5:a>\",\"a\",\" b\"\n",
        "%%%% HASHDEEP-1.0\n\"%%%% size,md5,filename\"\n\"1024,<md5:a>,a, b\"\n",
    ] {
        reads(table, &["a, b|1024|md5:a"]);
        assert_eq!(open_text(table).about().naming, NameUse::Paths, "{table}");
    }
}

#[test]
fn a_table_needs_no_header() {
    reads("\"a, b\",7,<md5:a>,<sha1:a>\n", &["a, b||md5:a sha1:a"]);
    reads("<md5:a>;7;a\n", &["a||md5:a"]);
    reads("<md5:a>,\"a, b\"\n", &["a, b||md5:a"]);
    reads("\"<md5:a>\"\n", &["||md5:a"]);
    reads("Box 3\nHash\n<md5:a>,,\n", &["||md5:a"]);
}

#[test]
fn folders_and_names_are_joined_once() {
    reads(
        "Folder,Name,MD5\nd,d,<md5:a>\n,b,<md5:b>\nC:\\x,c,<md5:c>\n",
        &["d/d||md5:a", "b||md5:b", "C:\\x\\c||md5:c"],
    );
    reads("Name,Path,MD5\na,d/,<md5:a>\n", &["d/a||md5:a"]);
    reads("Name,Path,MD5\na,d/a,<md5:a>\n", &["d/a||md5:a"]);
    reads("Name,Path,MD5\nThe harbour,d/a.tif,<md5:a>\n", &["d/a.tif||md5:a"]);
    reads("Name,Path,MD5\nREADME,tool-1.2,<md5:a>\n", &["tool-1.2/README||md5:a"]);
    reads("Name,Path,MD5\na.tif,site.org,<md5:a>\n", &["site.org/a.tif||md5:a"]);
}

#[test]
fn a_rounded_size_leaves_the_digest_to_decide() {
    for size in ["1.2E+11", "5.4 KB", "5.000", ""] {
        reads(&format!("Name;Size;MD5\na;{size};<md5:a>\n"), &["a||md5:a"]);
    }
    reads("Name;Size (KB);MD5\na;5;<md5:a>\n", &["a||md5:a"]);
    for size in ["1.5", "12,34", "-1", "n/a", "99999999999999999999"] {
        complains(&format!("Name;Size;MD5\na;{size};<md5:a>\n"), "line 2: the size");
    }
}

#[test]
fn doubts_are_named() {
    complains("Name,MD5\na,1.23457E+31\n", "line 2: a spreadsheet has turned");
    complains("Name,Size,MD5\na,5,431,<md5:a>\n", "line 2: the row has 4 columns instead of 3");
    complains("MD5,Size,Name\n<md5:a>,5,431,a\n", "line 2: the row has 4 columns instead of 3");
    complains(
        "MD5,Name,Notes\n<md5:a>,a,seen\n<md5:b>,b, c,seen\n",
        "line 3: the row has 4 columns",
    );
    complains("Name,MD5,MD5\na,<md5:a>,<md5:b>\n", "two digests of one kind");
    complains("Name,Name,MD5\na,b,<md5:a>\n", "line 1: two columns are called 'Name'");
    complains("Name,BLAKE2s\na,<sha256:a>\n", "does not compute 'BLAKE2s'");
    complains("Name,Size,MD5\na,1,<md5:a>\nTotal,1,\n", "line 3: the record has no digest");
    complains("Checked on arrival\n<md5:a>  a\n", "line 1: no hash found");
    complains("Algorithm Hash Path\nSHA256 <MD5:a>... a\n", "cut to fit the screen");
    complains("PK\x03\x04", "save the sheet as CSV");
    complains("-- delta\nINSERT INTO FILE VALUES('<MD5:a>',1);\n", "SQL script");
    complains("```json\n{\n\"MD5\": \"<md5:a>\"}\n", "line 1: remove '```json'");
    complains("# nothing\n\n", "is empty");
    complains("hello, world\n", "not a hash list");
}

#[test]
fn names_have_a_second_reading() {
    let about = open_text("Name,MD5\na,<md5:a>\n").about().clone();
    for (listed, meant) in [
        (&b"caf\xe9 \x80"[..], Some("café €")),
        (b"cafU+00E9U+20132024U+1F600", Some("café–2024😀")),
        (b" a ", Some("a")),
        (b"\"a \"\"b\"\"\"", Some("a \"b\"")),
        (b"'=1", Some("=1")),
        (b"a\xc2\xa0b", Some("a b")),
        ("café U+002F".as_bytes(), None),
    ] {
        assert_eq!(about.respelt(listed).as_deref(), meant.map(str::as_bytes));
    }
    let json = filled("{\"md5\":\"<md5:a>\",\"path\":\"caf").into_bytes();
    assert_eq!(items([&json[..], b"\xe9\"}"].concat()), ["café||md5:a"]);
}
