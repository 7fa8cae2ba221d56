//! The five kinds of EWF image.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EwfFormat {
    E01,
    S01,
    L01,
    Ex01,
    Lx01,
}

impl EwfFormat {
    pub fn name(self) -> &'static str {
        match self {
            Self::E01 => "E01",
            Self::S01 => "S01",
            Self::L01 => "L01",
            Self::Ex01 => "Ex01",
            Self::Lx01 => "Lx01",
        }
    }

    /// Whether it holds files, not a disk.
    pub fn is_logical(self) -> bool {
        matches!(self, Self::L01 | Self::Lx01)
    }

    pub(super) fn is_version_2(self) -> bool {
        matches!(self, Self::Ex01 | Self::Lx01)
    }
}
