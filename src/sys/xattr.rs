//! Extended attributes.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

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

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn extended_attributes(_: &Path, _: bool) -> io::Result<ExtendedAttributes> {
    Ok(ExtendedAttributes::new())
}
