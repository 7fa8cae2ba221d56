use super::{digests, find, fixture, inside, packing, sha256, written};

#[test]
fn every_form_gives_the_files_that_were_packed() {
    for form in "ustar gnu pax-0.0 pax-0.1 pax-1.0 gzip bzip2 xz zstd pzstd lz4".split(' ') {
        let archive = fixture(&format!("tar-{form}"));
        assert_eq!(digests(&inside(&archive, "").exits(0)), written("archives", false), "{form}");
        let padded = [archive, vec![0; 1000]].concat();
        assert_eq!(digests(&inside(&padded, "").exits(0)), written("archives", false), "{form}");
    }
    for form in ["lzip", "lzma", "lz4-legacy"] {
        let found = digests(&inside(&fixture(&format!("tar-{form}")), "").exits(0));
        assert_eq!(found, written("archives", false), "{form}");
    }
    assert_eq!(digests(&inside(&fixture("tar-v7"), "").exits(0))["a.txt"], sha256("first file\n"));
}

#[test]
fn an_archive_that_is_cut_short_is_named() {
    let archive = fixture("tar-ustar");
    let ran = inside(&archive[..find(&archive, b"part 9")], "").exits(2);
    let found = digests(&ran.mentions("sparse: the archive is cut short"));
    assert!(found.contains_key("a.txt") && !found.contains_key("sparse"));
    inside(&fixture("tar-v7")[..1024], "").exits(2).mentions("no end marker");
    for form in ["gzip", "bzip2", "xz", "zstd", "lz4", "lzip", "lzma"] {
        let archive = fixture(&format!("tar-{form}"));
        inside(&archive[..archive.len() - 2], "").exits(2).mentions("compressed stream");
    }
}

#[test]
fn a_stream_is_held_to_its_checksum() {
    for (form, from_end) in
        [("gzip", 6), ("bzip2", 2), ("xz", 26), ("zstd", 2), ("lz4", 2), ("lzip", 18)]
    {
        let mut archive = fixture(&format!("tar-{form}"));
        *archive.iter_mut().nth_back(from_end).unwrap() ^= 1;
        inside(&archive, "").exits(2).mentions("compressed stream cannot be decoded");
    }
}

#[test]
fn members_after_damage_or_the_end_marker_are_still_read() {
    let mut archive = fixture("tar-ustar");
    let at = find(&archive, b"./empty");
    archive[at + 3] ^= 1;
    let mut expected = written("archives", false);
    expected.remove("empty");
    let ran = inside(&archive, "").exits(2).mentions(&format!("header at byte {at} is damaged"));
    assert_eq!(digests(&ran), expected);

    let ran = inside(&[fixture("tar-v7"), fixture("tar-gnu")].concat(), "").exits(2);
    assert!(digests(&ran.mentions("data after its end marker")).contains_key("sparse"));
}

#[test]
fn a_sparse_map_must_account_for_what_is_stored() {
    let mut archive = fixture("tar-pax-1.0");
    let at = find(&archive, b"\n8192\n4096\n");
    archive[at + 6] = b'3';
    inside(&archive, "").exits(2).mentions("sparse: the map of this sparse file is damaged");
}

#[test]
fn every_member_gets_a_name_of_its_own_within_the_archive() {
    let names = ["a", "a;1", "a", "a", "../b", "/c/../d"];
    let archive = packing::tar(names.into_iter().zip(["0", "1", "2", "3", "4", "5"]));
    let found = digests(&inside(&archive, "").exits(0).mentions("a: 3 files have this name"));
    let listed = ["a;2", "a;1", "a;3", "a", "%2E%2E/b", "c/%2E%2E/d"].into_iter().zip(0..);
    assert_eq!(found, listed.map(|(path, at)| (path.into(), sha256(at.to_string()))).collect());
}

#[test]
fn executables_are_known_by_their_content() {
    let program = [b"MZ", &[0; 58][..], b"\x40\0\0\0PE\0\0"].concat();
    let files = [("a.exe", &program[..]), ("b.exe", b"MZ and text"), ("c.txt", &program)];
    for archive in [packing::tar(files), packing::gzip(&packing::tar(files)), packing::zip(files)] {
        let ran = inside(&archive, "-o e").exits(0).mentions("c.txt: Is Windows executable");
        assert_eq!(Vec::from_iter(digests(&ran).keys()), ["a.exe", "c.txt"]);
    }
}

#[test]
fn the_rest_of_the_last_record_may_hold_anything() {
    let mut archive = fixture("tar-v7");
    archive[2048..].fill(b'x');
    inside(&archive, "").exits(0).mentions("8192 bytes from byte 2048 follow its end marker");
}

#[test]
fn a_last_header_that_is_zeros_does_not_pass_for_the_end() {
    for content in [vec![b'x'; 10], [vec![0; 4096], vec![b'x'; 20_000]].concat()] {
        let mut archive = packing::tar([("a", &b"first"[..]), ("b", &content)]);
        let header = archive.len() - 1024 - content.len().next_multiple_of(512) - 512;
        archive[header - 1024..header + 512].fill(0);
        archive.drain(header - 1024..header);
        assert_eq!(digests(&inside(&archive, "").exits(2)).len(), 1);
    }
}

#[test]
fn zeros_over_a_last_header_and_the_start_of_its_file_do_not_pass_for_the_end() {
    let mut archive = packing::tar([("a", &b"first"[..]), ("b", &[b'x'; 3000])]);
    archive[2048..4096].fill(0);
    archive.resize(10_240, 0);
    inside(&archive, "").exits(2).mentions("data after its end marker, at byte 4096");

    let mut archive = packing::tar([("a", "first"), ("b", "")]);
    assert_eq!(inside(&archive, "").exits(0).stderr, "");
    archive[2048..].fill(0);
    inside(&archive, "").exits(0).mentions("1536 zeros follow its end marker");
}

#[test]
fn what_follows_the_end_may_be_an_index_but_no_container() {
    let archive = packing::tar([("a", "first")]);
    for (more, status) in [(b"an index of any length".into(), 0), (packing::zip([("b", "")]), 2)] {
        let whole = [archive.clone(), more].concat();
        for whole in [packing::gzip(&whole), whole] {
            inside(&whole, "").exits(status).mentions("its end marker");
        }
    }
}

#[test]
fn a_label_or_a_folder_of_a_dump_hides_no_data() {
    let with = |kind, data: &[u8]| {
        let mut archive = packing::tar([("a", "first")]);
        archive
            .splice(0..0, [packing::tar_part(b'L', b"b"), packing::tar_part(kind, data)].concat());
        inside(&archive, "")
    };
    assert_eq!(digests(&with(b'V', b"").exits(0)).len(), 1);
    assert_eq!(digests(&with(b'V', b"hidden").exits(0))["b"], sha256("hidden"));
    with(b'D', b"Ya\0Dfolder\0\0").exits(0);
    with(b'D', b"hidden").exits(2).mentions("no list of names");
}

#[test]
fn bytes_in_skippable_frames_get_a_notice() {
    let packed = [&fixture("tar-zstd")[..], b"\x50\x2a\x4d\x18\x10\0\0\0", &[b'x'; 16]].concat();
    inside(&packed, "").exits(0).mentions("24 bytes in zstd's skippable frames");
}
