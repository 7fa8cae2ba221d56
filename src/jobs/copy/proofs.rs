//! The one rule for "safe to erase".

use super::survey::Stage;
use super::transfer::Progress;

/// What a copy has shown. Nothing is taken for shown until it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Proofs {
    pub has_files: bool,
    /// No option left anything out, and it is no export.
    pub is_whole_source: bool,
    /// Its volume has no named streams, or shows them as attributes.
    pub shows_streams: bool,
    /// Every folder was listed, and holds only files, folders and links.
    pub is_all_listed: bool,
    /// With every manifest, bag and history that it came with.
    pub agrees_with_records: bool,
    pub is_unchanged: bool,
    /// Every item is in every destination, is not the source's own, and was synced and read back.
    pub is_everywhere: bool,
    /// With its extended attributes, streams, privileges, holes and modification time.
    pub has_metadata: bool,
    /// Every destination has its manifest or package, and was synced after that.
    pub is_recorded: bool,
}

impl Proofs {
    pub fn add_destinations(&mut self, asked_for: usize, progress: &[Progress]) {
        let has_all =
            |it: &&Progress| !it.is_refused && it.stages.iter().copied().all(Stage::is_placed);
        self.is_everywhere = asked_for > 0 && progress.iter().filter(has_all).count() == asked_for;
        self.has_metadata = progress.iter().all(|it| !it.is_incomplete);
    }

    /// Whether a destination that has every item may be given a record, which passes for a whole copy.
    pub fn is_source_sound(&self) -> bool {
        self.has_files && self.is_all_listed && self.agrees_with_records && self.is_unchanged
    }

    /// What is lacking for the copy that was asked for.
    pub fn shortfall(&self) -> Option<&'static str> {
        let proofs = [
            (self.is_all_listed, "not everything is copied and verified"),
            (self.has_files, "it holds no files; is it mounted?"),
            (self.is_unchanged, "it changed during the copy"),
            (self.is_everywhere, "not everything is copied and verified"),
            (self.agrees_with_records, "it does not agree with the records that it came with"),
            (self.is_recorded, "a destination has no record of the copy"),
            (self.has_metadata, "a destination lacks some of its attributes, times or holes"),
        ];
        proofs.into_iter().find(|(is_shown, _)| !is_shown).map(|(_, why)| why)
    }

    /// `None` if the source is safe to erase.
    pub fn objection(&self) -> Option<&'static str> {
        self.shortfall().or(match self {
            Self { is_whole_source: false, .. } => Some("you asked for only a part of it"),
            Self { shows_streams: false, .. } => {
                Some("its NTFS streams cannot be seen; mount it with ntfs-3g's default options")
            }
            _ => None,
        })
    }
}
