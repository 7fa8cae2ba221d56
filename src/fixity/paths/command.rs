//! What a hashdeep header says about where its list was made.

use memchr::memmem;

/// Only this much of a command is searched; a longer one names files rather than a tree.
const MAX_COMMAND: usize = 4096;

/// The working folder and the command, with `/` for every backslash.
pub struct HashdeepCommand {
    /// It ends with a slash.
    folder: Vec<u8>,
    /// It ends with a space.
    command: Vec<u8>,
}

impl HashdeepCommand {
    pub fn from_comments(comments: &[Vec<u8>]) -> Option<Self> {
        let (folder, command) = comments
            .array_windows()
            .find_map(|[first, second]| Some((first.strip_prefix(b"Invoked from: ")?, second)))?;
        let ended = |text: &[u8], end: u8| {
            let slashed = text.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte });
            let mut text: Vec<_> = slashed.take(MAX_COMMAND).collect();
            if text.last() != Some(&end) {
                text.push(end);
            }
            text
        };
        Some(Self { folder: ended(folder, b'/'), command: ended(command, b' ') })
    }

    /// Whether an absolute folder, given with its last slash, was an argument. Arguments are echoed
    /// without quotes, so the folder's spellings are looked for rather than the command split.
    pub fn has_argument(&self, folder: &[u8]) -> bool {
        let relative = self.relative(folder);
        let spellings = [folder, &relative, &[b"./", &relative[..]].concat()];
        let is_word = |word: &[u8]| {
            !word.is_empty() && memmem::find(&self.command, &[b" ", word, b" "].concat()).is_some()
        };
        spellings.iter().any(|one| is_word(one) || one.strip_suffix(b"/").is_some_and(is_word))
    }

    fn relative(&self, folder: &[u8]) -> Vec<u8> {
        let shared = common_folder([folder, &self.folder].into_iter()).len();
        let climbs = memchr::memchr_iter(b'/', &self.folder[shared..]).count();
        [&b"../".repeat(climbs), &folder[shared..]].concat()
    }
}

/// Each beginning of a path that ends with a slash.
pub fn folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', path).map(|at| &path[..=at])
}

/// The longest folder, with its last slash, that all the paths lie in.
pub fn common_folder<'a>(paths: impl Iterator<Item = &'a [u8]>) -> &'a [u8] {
    let common = paths.reduce(|common, path| match path.starts_with(common) {
        true => common,
        false => &common[..common.iter().zip(path).take_while(|(a, b)| a == b).count()],
    });
    folders(common.unwrap_or_default()).last().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_folder_ends_at_a_slash() {
        let common = |paths: &[&'static str]| common_folder(paths.iter().map(|p| p.as_bytes()));
        assert_eq!(common(&["/a/bc/d", "/a/bd/d"]), b"/a/");
        assert_eq!(common(&["a/b/c"]), b"a/b/");
        assert_eq!(common(&["a/b", "ab"]), b"");
    }

    #[test]
    fn an_argument_is_known_in_any_usual_spelling() {
        for (from, command, folder, expected) in [
            ("/w", "$ hashdeep -r my tree", "/w/my tree/", true),
            ("/w", "$ hashdeep ./t/ -r", "/w/t/", true),
            ("/w", "$ hashdeep -r .", "/w/", true),
            ("/w/x", "$ hashdeep -r ../t", "/w/t/", true),
            ("/", "# hashdeep -r /w/t", "/w/t/", true),
            (r"C:\w", r"C:\> hashdeep -r D:\t", "D:/t/", true),
            ("/w", "$ hashdeep -r t", "/w/", false),
            ("/w", "$ hashdeep -r t/u", "/w/t/", false),
        ] {
            let comments = [format!("Invoked from: {from}").into(), command.into()];
            let invocation = HashdeepCommand::from_comments(&comments).unwrap();
            assert_eq!(invocation.has_argument(folder.as_bytes()), expected, "{command}");
        }
    }
}
