//! Encryption, volume managers, mirrors and shadow copies.

use super::packing::zip;
use super::*;

const PASSWORD: &str = "pässword";
const RECOVERY_KEY: &str = "002816-008470-014124-019778-025432-031086-036740-042394";

/// The digest of the one file in each of these fixtures' volumes.
fn lines() -> String {
    sha256((0..1500).map(|number| format!("line {number}\n")).collect::<String>())
}

fn run(image: &[u8], key: impl AsRef<[u8]>, flags: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("x", image);
    scratch.write("key", key);
    scratch.run(&format!("deepsum -l -c sha256 --format json --key-file key {flags} x"))
}

#[track_caller]
fn assert_finds(ran: Ran, paths: &[&str]) -> Ran {
    let ran = ran.exits(0);
    assert_eq!(digests(&ran), paths.iter().map(|&path| (path.into(), lines())).collect());
    ran
}

#[test]
fn luks_opens_with_its_password_among_others_and_with_no_other() {
    for name in ["luks1", "luks2"] {
        let image = fixture(name);
        assert_finds(run(&image, format!("other\r\n{PASSWORD}\r\n"), "--inside"), &["lines"]);
        let ran = run(&image, "hunter2", "--inside").exits(2).mentions("wrong");
        assert!(!(ran.text() + &ran.stderr).contains("hunter2"));
        inside(&image, "").exits(2).mentions("--key-file");
    }
}

#[test]
fn the_image_of_an_encrypted_volume_is_its_plain_bytes() {
    let plain = sha256(&fixture("raid")[8192..]);
    for name in ["luks1", "luks2"] {
        assert!(run(&fixture(name), PASSWORD, "--image").exits(0).text().contains(&plain));
        assert_ne!(run(&fixture(name), "other", "--image").mentions("wrong").status, Some(0));
    }
    assert_ne!(run(&fixture("stack"), PASSWORD, "--image").mentions("--inside").status, Some(0));
}

#[test]
fn a_header_that_asks_for_too_much_is_refused() {
    let mut image = fixture("luks1");
    image[260..264].fill(0xff);
    run(&image, PASSWORD, "--inside").exits(2).mentions("absurd time");
    for (old, new, words) in [
        (
            r#""time": 2, "memory": 32, "cpus": 2, "#,
            r#""time":2,"memory":99999999,"cpus":2,"#,
            "memory",
        ),
        (
            r#""time": 2, "memory": 32, "cpus": 2, "#,
            r#""time":99999999,"memory":32,"cpus":2,"#,
            "time",
        ),
    ] {
        let mut image = fixture("luks2");
        let (at, end) = (find(&image, old.as_bytes()), 16 << 10);
        image.splice(at..at + old.len(), new.bytes());
        image.drain(end..end + new.len() - old.len());
        // The second copy is as it was, and is used until the first has its checksum.
        assert_finds(run(&image, PASSWORD, "--inside"), &["lines"]);
        image[448..512].fill(0);
        let sum = Sha256::digest(&image[..end]);
        image[448..480].copy_from_slice(&sum);
        run(&image, PASSWORD, "--inside").exits(2).mentions(words);
    }
}

#[test]
fn bitlocker_opens_with_a_password() {
    assert_finds(run(&fixture("bitlocker-xts"), PASSWORD, "--inside"), &["lines"]);
}

#[test]
fn bitlocker_opens_with_the_file_in_which_windows_saves_a_recovery_key() {
    let text =
        format!("\u{feff}BitLocker recovery key\r\n\r\nRecovery Key:\r\n\t{RECOVERY_KEY}\r\n");
    let saved: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_finds(run(&fixture("bitlocker-xts"), saved, "--inside"), &["lines"]);
}

#[test]
fn bitlocker_opens_with_a_startup_key_and_any_copy_of_its_metadata() {
    let (mut image, mut key) = (fixture("bitlocker-xts"), *include_bytes!("fixtures/startup.bek"));
    for copy in 1..=3 {
        assert_finds(run(&image, key, "--inside"), &["lines"]);
        image[(copy << 16) + 200] ^= 1;
    }
    run(&image, key, "--inside").exits(2).mentions("every copy");
    key[100] ^= 1;
    run(&fixture("bitlocker-xts"), key, "--inside").exits(2).mentions("wrong");
}

#[test]
fn a_clear_key_needs_no_key_file() {
    for name in ["bitlocker-togo", "bitlocker-elephant", "bitlocker-used"] {
        assert_finds(inside(&fixture(name), ""), &["lines"]);
    }
    let mut image = fixture("bitlocker-used");
    image[48 << 10] = 0;
    assert!(digests(&inside(&image, "").exits(2).mentions("only parts")).is_empty());
}

/// The fixture `bitlocker-togo` in another state, and encrypted only so far.
fn converted(state: u8, encrypted_size: u64) -> Vec<u8> {
    let mut image = fixture("bitlocker-togo");
    let block = &mut image[64 << 10..];
    block[12] = state;
    block[16..24].copy_from_slice(&encrypted_size.to_le_bytes());
    let length = 16 * usize::from(block[8]);
    let crc = crc32fast::hash(&block[..length]);
    block[length + 4..length + 8].copy_from_slice(&crc.to_le_bytes());
    image
}

#[test]
fn bitlocker_is_read_however_far_windows_had_come() {
    let plain = &fixture("raid")[8192..];
    for (state, encrypted, status) in [(1, 0, 0), (3, 12 << 10, 0), (2, 12 << 10, 2)] {
        let mut image = converted(state, encrypted as u64);
        image[encrypted.max(8192)..plain.len()].copy_from_slice(&plain[encrypted.max(8192)..]);
        image[32 << 10..][..8192].copy_from_slice(&plain[..8192]);
        assert_eq!(digests(&inside(&image, "").exits(status))["lines"], lines(), "{state}");
    }
}

#[test]
fn an_encrypted_volume_that_is_cut_short_is_read_as_far_as_it_goes() {
    for name in ["luks1", "bitlocker-togo"] {
        let image = fixture(name);
        let image = &image[..image.len() - 100];
        let ran = run(image, PASSWORD, "--inside").exits(2).mentions("it is cut short");
        assert_eq!(digests(&ran)["lines"], lines());
        assert_ne!(run(image, PASSWORD, "--image").mentions("cut short").status, Some(0));
    }
}

#[test]
fn the_boot_sector_of_bitlocker_is_not_taken_for_an_old_fat() {
    let mut image = fixture("bitlocker-elephant");
    image[82..90].copy_from_slice(b"FAT32   ");
    assert_eq!(inside(&image, "").exits(0).stderr, "");
}

#[test]
fn luks_2_is_known_by_its_second_header_alone() {
    let mut image = fixture("luks2");
    image[..4096].fill(0);
    assert_finds(run(&image, PASSWORD, "--inside"), &["lines"]);
    inside(&zip([("in", image)]), "--nested").exits(2).mentions("in: LUKS: it is encrypted");
}

#[test]
fn logical_volumes_are_joined_from_all_the_partitions() {
    let mut image = fixture("lvm");
    assert_finds(inside(&image, ""), &["p1/pieces/lines", "p1/striped/lines"])
        .mentions("swap space");
    image[446 + 16..446 + 32].fill(0);
    let ran = inside(&image, "").exits(2).mentions("a physical volume that is not here");
    assert!(digests(&ran).is_empty());
}

#[test]
fn a_member_of_a_mirror_is_read_and_no_other() {
    let mut image = fixture("raid");
    assert_finds(inside(&image, ""), &["lines"]).mentions("RAID 1");
    // The level, and the checksum.
    (image[4096 + 72], image[4096 + 216]) = (5, image[4096 + 216] + 4);
    inside(&image, "").exits(2).mentions("level 5");

    // Version 1.0 has its superblock after the volume.
    let mut image = [&image[8192..], &image[4096..8192], &[0; 4096]].concat();
    let at = image.len() - 8192;
    image[at + 144] = (at / 512) as u8;
    inside(&image, "").exits(2).mentions("level 5");
    let mut later_stripe = image.clone();
    later_stripe[..at].fill(b'x');
    inside(&later_stripe, "").exits(2).mentions("level 5");
    image[at + 72] = 1;
    assert_finds(inside(&image, ""), &["lines"]).mentions("RAID 1");
    image[at + 258..at + 260].fill(0xff);
    inside(&image, "").exits(2).mentions("is a spare");

    // So has version 0.90.
    image.truncate(at);
    image.resize(128 << 10, 0);
    let superblock = b"\xfc\x4e\x2b\xa9\0\0\0\0\x5a";
    image[64 << 10..][..superblock.len()].copy_from_slice(superblock);
    image[(64 << 10) + 28] = 1;
    inside(&image, "").exits(2).mentions("is a spare");
    image[(64 << 10) + 3984] = 6;
    assert_finds(inside(&image, ""), &["lines"]).mentions("RAID 1");
}

#[test]
fn layers_stack_in_any_order() {
    assert_finds(run(&fixture("stack"), PASSWORD, "--inside"), &["p1/inner/lines"]);
    let nested = run(&zip([("disk", fixture("stack"))]), PASSWORD, "--nested").exits(0);
    assert_eq!(digests(&nested)["disk/p1/inner/lines"], lines());
}

#[test]
fn shadow_copies_are_read_on_request_and_what_they_share_is_read_once() {
    let image = fixture("shadow");
    assert_eq!(digests(&inside(&image, "").exits(0).mentions("--snapshots")).len(), 2);
    assert_eq!(digests(&inside(&image, "--snapshots").exits(0)), written("shadow", true));
    let stats = inside(&image, "--snapshots --stats --exclude changing").exits(0);
    assert_eq!(digests(&stats).len(), 4);
    let size = (0..1500).map(|number| format!("line {number}\n").len()).sum::<usize>();
    stats.mentions(&format!("bytes     {size} "));
}

#[test]
fn a_shadow_copy_is_lost_with_the_store_of_a_later_one() {
    let mut image = fixture("shadow");
    let catalogue = image.len() - (16 << 10);
    let list = u64::from_le_bytes(*image[catalogue + 4 * 128 + 8..].first_chunk().unwrap());
    image[list as usize] ^= 1;
    let found = digests(&inside(&image, "--snapshots").exits(2).mentions("depends on a later"));
    let mut expected = written("shadow", true);
    expected.retain(|path, _| !path.contains(['1', '2']));
    assert_eq!(found, expected);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs cryptsetup"]
fn luks_gives_back_what_cryptsetup_encrypted() {
    let mut rng = fastrand::Rng::with_seed(1);
    let pbkdf2 = "--pbkdf pbkdf2 --pbkdf-force-iterations 1000";
    let argon2 = "--pbkdf-force-iterations 4 --pbkdf-memory 64 --pbkdf-parallel 2 --pbkdf";
    for options in [
        format!("--sector-size 512 {pbkdf2} -c aes-xts-plain64 -s 512 -h sha512"),
        format!("--sector-size 512 {pbkdf2} -c aes-cbc-essiv:sha256 -s 256 -h sha1"),
        format!("--sector-size 512 {pbkdf2} -c aes-cbc-plain -s 192 -h ripemd160"),
        format!("{pbkdf2} -c aes-xts-plain -s 256 --sector-size 512"),
        format!("{argon2} argon2id --sector-size 4096"),
        format!("{argon2} argon2i -c aes-cbc-essiv:sha256 -s 128 --sector-size 2048"),
    ] {
        let (scratch, mut plain, mut key) = (Scratch::new(), vec![0; 256 << 10], [0; 100]);
        rng.fill(&mut plain);
        rng.fill(&mut key);
        scratch.write("key", key);
        scratch.write("x", [&plain[..], &vec![0; 8 << 20]].concat());
        let line = format!(
            "reencrypt -q --encrypt --reduce-device-size 4M --force-offline-reencrypt -d key {options} x"
        );
        let cryptsetup = |line: &str| {
            let mut command = std::process::Command::new("cryptsetup");
            Ran::of(command.args(line.split(' ')).current_dir(scratch.root())).exits(0);
            let pieces = scratch.run("deepsum --image --key-file key -c sha256 -p 256k x").exits(0);
            assert!(pieces.lines()[0].contains(&sha256(&plain)), "{options}: {line}");
        };
        cryptsetup(&line);
        // It cannot encrypt a file as LUKS 1 without the device mapper.
        if options.starts_with("--sector-size 512") {
            cryptsetup("convert -q --type luks1 x");
        }
    }
}
