//! Extended attributes. On Windows, a file's named streams stand for them.

use std::collections::BTreeMap;
#[cfg(not(windows))]
use std::{io, path::Path};

/// Values by name, such as `user.comment`. An access list is in the form that Linux gives it.
pub type ExtendedAttributes = BTreeMap<Vec<u8>, Vec<u8>>;

/// Those of `path`, or with `follow` of what it links to. A file system that has none gives none.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn extended_attributes(path: &Path, follow: bool) -> io::Result<ExtendedAttributes> {
    use rustix::fs;
    use rustix::io::Errno;

    let length = if follow { fs::listxattr_query(path) } else { fs::llistxattr_query(path) };
    if matches!(length, Ok(0) | Err(Errno::NOTSUP)) {
        return Ok(ExtendedAttributes::new());
    }
    let mut names = vec![0; length?];
    let length =
        if follow { fs::listxattr(path, &mut names) } else { fs::llistxattr(path, &mut names) }?;
    names.truncate(length);
    let with_value = |name: &[u8]| {
        let length =
            if follow { fs::getxattr_query(path, name) } else { fs::lgetxattr_query(path, name) };
        let mut value = vec![0; length?];
        let length = match follow {
            true => fs::getxattr(path, name, &mut value),
            false => fs::lgetxattr(path, name, &mut value),
        };
        value.truncate(length?);
        Ok((name.to_vec(), value))
    };
    names.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(with_value).collect()
}

/// No link is followed.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn set_attribute(path: &Path, name: &[u8], value: &[u8]) -> io::Result<()> {
    Ok(rustix::fs::lsetxattr(path, name, value, rustix::fs::XattrFlags::empty())?)
}

#[cfg(windows)]
pub use super::streams::{named_streams as extended_attributes, write_stream as set_attribute};

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
pub fn extended_attributes(_: &Path, _: bool) -> io::Result<ExtendedAttributes> {
    Ok(ExtendedAttributes::new())
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
pub fn set_attribute(_: &Path, _name: &[u8], _value: &[u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// What an attribute is to a copy.
pub enum AttributeRole {
    /// It holds the user's data, as a resource fork does.
    Content,
    AccessList,
    /// The system gave it to this file where it lies, or it grants rights as a set-ID bit does.
    Label,
}

impl AttributeRole {
    pub fn of(name: &[u8]) -> Self {
        const LABELS: [&str; 8] = [
            "security.",
            "system.",
            "btrfs.",
            "trusted.SGI_ACL_",
            "trusted.overlay.",
            "com.apple.provenance",
            "com.apple.macl",
            "com.apple.rootless",
        ];
        match name {
            _ if name.starts_with(b"system.posix_acl_") => Self::AccessList,
            _ if LABELS.iter().any(|label| name.starts_with(label.as_bytes())) => Self::Label,
            _ => Self::Content,
        }
    }
}
