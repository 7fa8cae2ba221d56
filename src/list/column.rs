//! The one rule for which algorithm made a list's digests.

use std::path::Path;

use itertools::Itertools;
use smallvec::SmallVec;

use super::algorithm_names::{foreign_in_file_name, mentioned};
use crate::core::names;
use crate::core::options::ALGORITHM;
use crate::core::record::{Algorithm, Exact};

/// Why a column is taken to hold its likely algorithms. The stronger reason is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// They make digests of that length.
    Length,
    /// The list's file name mentions them, as `SHA256SUMS` does.
    FileName,
    /// The user gave them to `-c`.
    Hint,
    /// The list states it, no other algorithm has that length, or a file has matched.
    Certain,
}

/// The algorithms that may have made one column of a list's digests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DigestColumn {
    /// Its place in [`List::columns`](super::List::columns).
    pub index: usize,
    /// Likeliest first.
    possible: SmallVec<[Algorithm; 4]>,
    /// How many of them are likely. Only the file name or their rarity speaks against the rest.
    likely: usize,
    basis: Basis,
    /// Whether some of its digests were assigned to it by their length.
    is_unlabelled: bool,
}

impl DigestColumn {
    /// Ranks `algorithms`, which have one length: first those in `hint`, or else those that the
    /// list's file name mentions, or else the commonest.
    pub fn new(algorithms: &[Algorithm], hint: &[Algorithm], in_file_name: &[Algorithm]) -> Self {
        let mut all = SmallVec::from_slice(algorithms);
        all.sort_by_key(|&algorithm| rarity(algorithm));
        let among = |chosen: &[Algorithm]| -> SmallVec<_> {
            chosen.iter().copied().filter(|algorithm| all.contains(algorithm)).collect()
        };
        let (hinted, named) = (among(hint), among(in_file_name));
        let (basis, likely, possible) = if !hinted.is_empty() {
            (Basis::Hint, hinted.len(), hinted)
        } else if !named.is_empty() {
            (Basis::FileName, named.len(), named.into_iter().chain(all).unique().collect())
        } else if all.len() == 1 {
            (Basis::Certain, 1, all)
        } else {
            let usual = all.iter().position(|&it| rarity(it) == RAREST).filter(|&count| count > 0);
            (Basis::Length, usual.unwrap_or(all.len()), all)
        };
        Self { index: 0, possible, likely, basis, is_unlabelled: false }
    }

    /// The column of digests whose algorithm is known.
    pub fn stated(algorithm: Algorithm) -> Self {
        Self::new(&[algorithm], &[], &[])
    }

    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// The algorithms to try first, likeliest first. There is at least one.
    pub fn likely(&self) -> &[Algorithm] {
        &self.possible[..self.likely]
    }

    pub fn likeliest(&self) -> Algorithm {
        self.possible[0]
    }

    /// The algorithm, if just one is likely.
    pub fn algorithm(&self) -> Option<Algorithm> {
        (self.likely == 1).then(|| self.likeliest())
    }

    /// The likely algorithms, and then the others.
    pub fn possible(&self) -> impl Iterator<Item = Algorithm> + Clone {
        self.possible.iter().copied()
    }

    /// What a set of known digests is searched by: the likely algorithms, and any other possible
    /// one that the user has named. Most files match nothing there, so the rest would never be
    /// ruled out.
    pub fn searched(&self, hint: &[Algorithm]) -> impl Iterator<Item = Algorithm> {
        self.possible().filter(|it| self.likely().contains(it) || hint.contains(it))
    }

    /// Whether nothing is left to find out: one algorithm is possible, or a file has matched.
    pub fn is_settled(&self) -> bool {
        self.basis == Basis::Certain || self.possible.len() == 1
    }

    /// Whether the list states `algorithm`, or a file has matched by it.
    pub fn is_certain_of(&self, algorithm: Algorithm) -> bool {
        self.basis == Basis::Certain && self.possible.contains(&algorithm)
    }

    /// Records that a file's digest by `algorithm` is in this column. The first match rules the
    /// other algorithms out; a later one by another shows that the list mixes the two.
    pub fn settle(&mut self, algorithm: Algorithm) {
        if std::mem::replace(&mut self.basis, Basis::Certain) != Basis::Certain {
            self.possible.clear();
        }
        if !self.possible.contains(&algorithm) {
            self.possible.push(algorithm);
        }
        self.likely = self.possible.len();
    }

    /// What to say after the list's name when files were hashed with `tried` and some differ, if
    /// its algorithm is in doubt. When `all_differ`, that of any unlabelled digest is: MD5 shares
    /// its length with xxh128, and with digests such as MD4.
    pub fn doubt(
        &self,
        tried: impl IntoIterator<Item = Algorithm>,
        all_differ: bool,
    ) -> Option<String> {
        let tried = Vec::from_iter(tried);
        let reason = match self.basis {
            Basis::FileName if tried == self.likely() => ", which only its name suggests",
            _ if !self.is_settled() => "",
            _ if all_differ && self.is_unlabelled => ", which it does not state",
            _ => return None,
        };
        let advice = format!("if its digests are of another algorithm, name that with {ALGORITHM}");
        Some(format!("no file matched it as {}{reason}; {advice}", tried.iter().join(" or ")))
    }
}

/// The rarity of an algorithm that its length alone never makes likely.
const RAREST: u8 = 3;

/// Orders the algorithms of one length by how seldom lists use them.
fn rarity(algorithm: Algorithm) -> u8 {
    use Exact::*;
    match algorithm {
        Algorithm::Exact(Md5 | Sha1 | Sha224 | Sha256 | Sha384 | Sha512) => 0,
        Algorithm::Exact(Blake3 | Whirlpool) => 1,
        Algorithm::Exact(exact) if !Exact::guessable().contains(&exact) => RAREST,
        _ => 2,
    }
}

/// The columns that a list has used so far.
#[derive(Clone, Default)]
pub struct Columns {
    pub all: Vec<DigestColumn>,
    /// For each length of unlabelled digest met so far, the number of its column.
    by_length: Vec<(usize, usize)>,
    hint: Vec<Algorithm>,
    /// Algorithms that are possible because the user named them, whether or not they are likely.
    admitted: Vec<Algorithm>,
    file_name: Vec<u8>,
    in_file_name: Vec<Algorithm>,
}

impl Columns {
    pub fn new(list: &Path, hint: &[Algorithm]) -> Self {
        Self { hint: hint.into(), ..Self::admitting(list, hint) }
    }

    /// For a caller that applies the hint later: it adds candidates, and rules none out.
    pub fn admitting(list: &Path, admitted: &[Algorithm]) -> Self {
        let file_name = names::bytes(list.file_name().unwrap_or_default()).to_vec();
        let in_file_name = mentioned(&file_name);
        Self { admitted: admitted.into(), file_name, in_file_name, ..Self::default() }
    }

    /// The algorithms that the user or the list's file name has named.
    pub fn suggested(&self) -> impl Iterator<Item = Algorithm> {
        self.admitted.iter().chain(&self.in_file_name).copied()
    }

    /// The algorithm that the list is named after, if digests of `length` bytes would be taken for
    /// another and match nothing.
    pub fn foreign(&self, length: usize) -> Option<String> {
        let is_new = self.by_length.iter().all(|known| known.0 != length);
        let is_open = is_new && self.suggested().all(|it| it.length() != Some(length));
        is_open.then(|| foreign_in_file_name(&self.file_name, length))?
    }

    /// The column for digests whose algorithm the list states.
    pub fn stated(&mut self, algorithm: Algorithm) -> usize {
        let known = self.all.iter().position(|column| column.possible[..] == [algorithm]);
        known.unwrap_or_else(|| self.add(DigestColumn::stated(algorithm)))
    }

    /// The column for unlabelled digests of `length` bytes, if any algorithm has that length.
    pub fn of_length(&mut self, length: usize) -> Option<usize> {
        if let Some(&(_, column)) = self.by_length.iter().find(|known| known.0 == length) {
            return Some(column);
        }
        // xxh128 is tried only if it is named: anyone can make a file whose xxh128 is the MD5 in
        // a list. So is a blkhash, which has too many variants to try.
        let is_tried = |exact: &&Exact| exact.is_cryptographic() || length < Exact::Md5.length();
        let tried = Exact::ALL.iter().filter(is_tried).map(|&exact| exact.into());
        // `b2sum -l` names no length in its lines.
        let of_this_length = |it| {
            if it == Exact::Blake2b.into() { Algorithm::blake2b(8 * length) } else { Some(it) }
        };
        let all = tried.chain(self.suggested().filter_map(of_this_length)).unique();
        let fitting: Vec<_> = all.filter(|it| it.length() == Some(length)).collect();
        let column = match fitting[..] {
            [] => return None,
            [only] => self.stated(only),
            _ => {
                let [hint, named] = [&self.hint, &self.in_file_name]
                    .map(|it| Vec::from_iter(it.iter().copied().filter_map(of_this_length)));
                self.add(DigestColumn::new(&fitting, &hint, &named))
            }
        };
        self.all[column].is_unlabelled = true;
        self.by_length.push((length, column));
        Some(column)
    }

    fn add(&mut self, column: DigestColumn) -> usize {
        let known = self.all.iter().position(|known| known.possible == column.possible);
        known.unwrap_or_else(|| {
            self.all.push(DigestColumn { index: self.all.len(), ..column });
            self.all.len() - 1
        })
    }
}
