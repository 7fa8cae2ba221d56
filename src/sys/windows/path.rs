//! Names as Windows wants them. The standard library already lifts the limit on a path's length.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use crate::sys::Kind;

/// Reads WTF-8. A byte that is not WTF-8 becomes a lone surrogate, so it names no other file.
pub fn name_from_bytes(mut bytes: &[u8]) -> Cow<'_, OsStr> {
    if let Ok(text) = str::from_utf8(bytes) {
        return OsStr::new(text).into();
    }
    let mut units = Vec::new();
    while let Some(chunk) = bytes.utf8_chunks().next() {
        units.extend(chunk.valid().encode_utf16());
        bytes = match &bytes[chunk.valid().len()..] {
            [0xed, high @ 0xa0..=0xbf, low @ 0x80..=0xbf, rest @ ..] => {
                units.push(0xd000 | u16::from(high & 0x3f) << 6 | u16::from(low & 0x3f));
                rest
            }
            [stray, rest @ ..] => {
                units.push(0xdc00 | u16::from(*stray));
                rest
            }
            [] => &[],
        };
    }
    OsString::from_wide(&units).into()
}

/// What a path in the device namespace names, where opening it to ask would disturb it.
pub fn device_kind(path: &Path) -> Option<Kind> {
    let [b'\\' | b'/', b'\\' | b'/', b'.' | b'?', b'\\' | b'/', name @ ..] =
        path.as_os_str().as_encoded_bytes()
    else {
        return None;
    };
    let plain = |&byte: &u8| if byte == b'\\' { b'/' } else { byte.to_ascii_lowercase() };
    let name: Vec<u8> = name.iter().map(plain).collect();
    if name.starts_with(b"pipe/") {
        return Some(Kind::Fifo);
    }
    // Shadow copies have no other name.
    let name = name.strip_prefix(b"globalroot/device/").unwrap_or(&name);
    let starts = ["physicaldrive", "harddisk", "cdrom", "volume{"];
    let is_disk = name.ends_with(b":") || starts.iter().any(|it| name.starts_with(it.as_bytes()));
    // With a separator, a volume's name leads to its files.
    (is_disk && !name.contains(&b'/')).then_some(Kind::BlockDevice)
}

/// Win32 drops a name's final dots and spaces and reads `aux.c` as a device, and so would open
/// something else. A `\\?\` path is taken as it stands. A bare `NUL` or `CON` stays the device.
pub fn literal(path: &Path) -> Cow<'_, Path> {
    let is_rewritten = |component: Component<'_>| match component {
        Component::Normal(name) => {
            let is_bare = name == path.as_os_str() && !name.as_encoded_bytes().contains(&b'.');
            matches!(name.as_encoded_bytes().last(), Some(b'.' | b' '))
                || (!is_bare && is_reserved(name.as_encoded_bytes()))
        }
        _ => false,
    };
    let Some(first) = path.components().position(is_rewritten) else { return path.into() };
    let before: PathBuf = path.components().take(first).collect();
    match std::fs::canonicalize(if first == 0 { Path::new(".") } else { &before }) {
        Ok(mut verbatim) => {
            verbatim.extend(path.components().skip(first));
            verbatim.into()
        }
        Err(_) => path.into(),
    }
}

fn is_reserved(name: &[u8]) -> bool {
    let stem = name.split(|&byte| byte == b'.').next().unwrap_or(name).trim_ascii_end();
    let is_any = |stem: &[u8], words: &[&str]| {
        words.iter().any(|word| stem.eq_ignore_ascii_case(word.as_bytes()))
    };
    match stem {
        // The superscript digits of Latin-1 count as digits.
        [port @ .., b'0'..=b'9'] | [port @ .., 0xc2, 0xb2 | 0xb3 | 0xb9] => {
            is_any(port, &["com", "lpt"])
        }
        _ => is_any(stem, &["con", "prn", "aux", "nul", "conin$", "conout$"]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_utf16_name_survives_as_bytes() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let pick = |_| rng.choice([0x61, 0xe9, 0x2603, 0xd83d, 0xde00, 0xdfff]).unwrap();
            let name = OsString::from_wide(&(0..5).map(pick).collect::<Vec<u16>>());
            assert_eq!(name_from_bytes(name.as_encoded_bytes()), name);
        }
    }

    #[test]
    fn devices_are_known_by_name() {
        for (path, kind) in [
            (r"\\.\PhysicalDrive0", Some(Kind::BlockDevice)),
            (r"\\.\C:", Some(Kind::BlockDevice)),
            (r"\\?\PhysicalDrive12", Some(Kind::BlockDevice)),
            (r"//./CdRom0", Some(Kind::BlockDevice)),
            (r"\\?\Volume{0b777018-3313-11e2-8ccd-806e6f6e6963}", Some(Kind::BlockDevice)),
            (r"\\?\GLOBALROOT\Device\HarddiskVolumeShadowCopy1", Some(Kind::BlockDevice)),
            (r"\\?\GLOBALROOT\Device\HarddiskVolumeShadowCopy1\", None),
            (r"\\?\C:\file", None),
            (r"\\.\pipe\p", Some(Kind::Fifo)),
            (r"\\.\C:\", None),
            (r"\\.\C:\file", None),
            (r"C:\PhysicalDrive0", None),
        ] {
            assert_eq!(device_kind(Path::new(path)), kind, "{path}");
        }
    }

    #[test]
    fn names_that_win32_rewrites_become_verbatim() {
        let folder = std::env::temp_dir();
        assert_eq!(literal(&folder.join("auxiliary.c")), folder.join("auxiliary.c"));
        for name in ["aux.c", "COM1", "lpt²", "CONIN$", "dot.", "space "] {
            assert_eq!(literal(&folder.join(name)), folder.canonicalize().unwrap().join(name));
        }
        assert_eq!(literal(Path::new("NUL")), Path::new("NUL"));
        assert!(literal(Path::new("nul.txt")).is_absolute());
    }
}
