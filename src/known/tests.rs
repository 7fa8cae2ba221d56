//! Holds the table and the index to a search through every entry.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::set::COSTLY_LOOKUP;
use super::*;
use crate::core::error::Error;
use crate::core::record::{Algorithms, Exact, Record, Similarity};

/// A known file whose digests are each one byte repeated, so that many entries share them.
#[derive(Clone, Debug)]
struct Known {
    size: u64,
    md5: u8,
    sha256: u8,
    name: String,
}

impl Known {
    fn random(rng: &mut fastrand::Rng, digests: u8) -> Self {
        let name = match rng.u8(..50) {
            0 => "long".repeat(rng.usize(200..700)),
            _ => (0..rng.usize(1..3)).map(|_| rng.choice(['a', 'A', 'b']).unwrap()).collect(),
        };
        Self { size: rng.u64(..2), md5: rng.u8(..digests), sha256: rng.u8(..digests), name }
    }

    fn record(&self) -> Record {
        let digests = [&[self.md5; 16][..], &[self.sha256; 32]].map(Some).into_iter().collect();
        Record { offset: 0, size: self.size, digests }
    }

    fn agreement(&self, file: &Self) -> Agreement {
        let digests =
            [(Exact::Md5, self.md5 == file.md5), (Exact::Sha256, self.sha256 == file.sha256)];
        let those = |equal| digests.iter().filter(|it| it.1 == equal).map(|it| it.0).collect();
        Agreement {
            agrees: those(true),
            differs: those(false),
            size_differs: self.size != file.size,
        }
    }
}

fn hashdeep_list(entries: &[Known]) -> String {
    let mut list = String::from("%%%% HASHDEEP-1.0\n%%%% size,md5,sha256,filename\n");
    for Known { size, md5, sha256, name } in entries {
        let (md5, sha256) = (const_hex::encode([*md5; 16]), const_hex::encode([*sha256; 32]));
        writeln!(list, "{size},{md5},{sha256},{name}").unwrap();
    }
    list
}

/// Lists on disk, and an index of them all.
pub struct Files {
    _folder: tempfile::TempDir,
    pub lists: Vec<PathBuf>,
    pub index: PathBuf,
}

impl Files {
    pub fn new(texts: &[String]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let lists: Vec<_> = (0..texts.len()).map(|it| folder.path().join(it.to_string())).collect();
        lists.iter().zip(texts).for_each(|(path, text)| std::fs::write(path, text).unwrap());
        let index = folder.path().join("index");
        compile(&lists, &Algorithms::default(), &index, &mut |_| ()).unwrap();
        Self { _folder: folder, lists, index }
    }
}

fn load<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> KnownSet {
    let load = |path: &PathBuf| KnownList::load(path, &Algorithms::default(), &mut Err);
    KnownSet::new(paths.into_iter().map(load).try_collect().unwrap())
}

/// Checks one lookup in a set whose entries, with the numbers of their lists, are `entries`.
fn check_lookup(set: &KnownSet, ids: &[EntryId], entries: &[(usize, &Known)], file: &Known) {
    let mut sharing = Vec::new();
    for (&id, &(list, known)) in ids.iter().zip(entries) {
        let agreement = known.agreement(file);
        if !agreement.agrees.is_empty() {
            sharing.push((id, list, known.name.as_bytes(), agreement));
        }
    }
    let found = set.find(&Algorithms::standard(), &file.record()).unwrap();
    fn seen(hit: Hit<'_>) -> (EntryId, usize, &[u8], Agreement) {
        (hit.id, hit.id.list + hit.source, hit.name.unwrap(), hit.agreement.clone())
    }
    let distinct = sharing.iter().unique_by(|(_, list, _, agreement)| (list, agreement)).cloned();
    itertools::assert_equal(found.distinct().map(seen), distinct);
    sharing.retain(|hit| hit.2.eq_ignore_ascii_case(file.name.as_bytes()));
    assert_eq!(found.named(file.name.as_bytes()).map(seen).collect::<Vec<_>>(), sharing);
}

#[test]
fn tables_and_indexes_find_what_a_search_of_every_entry_finds() {
    for (seed, (length, digests)) in (0..).zip([(1, 2), (40, 5), (300, 250), (600, 3)]) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let lists: [Vec<_>; 2] =
            [(); 2].map(|()| (0..length).map(|_| Known::random(&mut rng, digests)).collect());
        let files = Files::new(&lists.each_ref().map(|list| hashdeep_list(list)));
        let entries: Vec<_> =
            (0..2).flat_map(|list| lists[list].iter().map(move |known| (list, known))).collect();
        for set in [load(&files.lists), load([&files.index])] {
            let (mut ids, mut names) = (Vec::new(), Vec::new());
            set.scan(|id, entry| {
                ids.push(id);
                names.push(entry.name.unwrap().to_vec());
                Ok(())
            })
            .unwrap();
            assert!(names.iter().eq(entries.iter().map(|entry| entry.1.name.as_bytes())));
            assert!(ids.is_sorted_by(|a, b| a < b));
            assert_eq!(set.count().unwrap(), 2 * length);
            let files: Vec<_> = (0..100).map(|_| Known::random(&mut rng, digests + 1)).collect();
            let check = |file| check_lookup(&set, &ids, &entries, file);
            std::thread::scope(|scope| {
                for share in files.chunks(25) {
                    scope.spawn(move || share.iter().for_each(check));
                }
            });
        }
    }
}

#[test]
fn many_identical_entries_are_read_once() {
    let known = |number: usize| Known { size: 0, md5: 1, sha256: 1, name: number.to_string() };
    let files = Files::new(&[hashdeep_list(&(0..=COSTLY_LOOKUP).map(known).collect::<Vec<_>>())]);
    for path in [&files.lists[0], &files.index] {
        let set = load([path]);
        let find = || set.find(&Algorithms::standard(), &known(0).record()).unwrap();
        assert!(Arc::ptr_eq(&find(), &find()));
        assert_eq!((find().distinct().count(), find().named(b"7").count()), (1, 1));
    }
}

#[test]
fn a_match_settles_only_its_own_source() {
    let files = Files::new(&[1, 2].map(|byte| const_hex::encode([byte; 32])));
    let set = load([&files.index]);
    let candidates = set.algorithms();
    assert_eq!(candidates.to_string(), "sha256,sha3-256,blake3");
    let find = |bytes: [u8; 3]| {
        let digests = bytes.map(|byte| Some([byte; 32])).into_iter().collect();
        set.find(&candidates, &Record { digests, ..Record::default() }).unwrap().distinct().count()
    };
    assert_eq!((find([8, 9, 1]), set.algorithms()), (1, candidates.clone()));
    assert_eq!((find([2, 8, 9]), set.algorithms().to_string()), (1, "sha256,blake3".into()));
    assert!(set.is_settled());
}

#[test]
fn lines_without_the_one_digest_are_damage_unless_all_are() {
    let [md5, sha1] = [16, 20].map(|length| const_hex::encode(vec![7; length]));
    let files = Files::new(&[format!("{sha1}  a\n{md5}  b\n{sha1}  c\n"), format!("{sha1}  a\n")]);
    let mut lines = Vec::new();
    let mut note = |damage| {
        lines.push(if let Error::Damaged { line, .. } = damage { line } else { None });
        Ok(())
    };
    let list = KnownList::load_only(&files.lists[0], Exact::Md5.into(), &mut note).unwrap();
    let refusal =
        KnownList::load_only(&files.lists[1], Exact::Md5.into(), &mut note).err().unwrap();
    assert!(refusal.to_string().ends_with("holds no md5 digests"), "{refusal}");
    assert_eq!((lines, list.count().unwrap()), (vec![Some(1), Some(3)], 1));
}

#[test]
fn ids_are_told_apart() {
    let ids = [(0, 0), (0, 127), (0, 128), (1, 0), (1, u64::MAX)];
    let (ids, mut marks) = (ids.map(|(list, place)| EntryId { list, place }), EntryIds::default());
    for (marked, &id) in ids.iter().enumerate() {
        assert!(ids.iter().enumerate().all(|(it, &id)| marks.contains(id) == (it < marked)));
        assert!(marks.insert(id) && !marks.insert(id));
    }
}

#[test]
fn the_nearest_entry_is_the_first_of_the_closest_and_all_near_ones_are_used() {
    let [far, near, equal] = ["zyxwvutsrqponmlk", "abcdefghijklmnXY", "abcdefghijklmnop"];
    let rows = [(far, "far"), (near, "near"), (equal, "first"), (equal, "second")];
    let rows = rows.map(|(letters, name)| format!("96:{letters}:a,\"{name}\"\n")).concat();
    let files = Files::new(&[format!("ssdeep,1.1--blocksize:hash:hash,filename\n{rows}")]);
    let columns = Algorithms::from_iter([Similarity::Ssdeep]);
    let digests = [Some(format!("96:{equal}:a"))].into_iter().collect();
    let record = Record { digests, ..Record::default() };
    for path in [&files.lists[0], &files.index] {
        let set = load([path]);
        let (mut similar, mut used) = (SimilarEntries::default(), EntryIds::default());
        similar.add((0, &set.lists[0]), &[], None).unwrap();
        let hits = similar.nearest(&columns, &record, Some(&mut used));
        assert!(hits.map(|hit| (hit.name, hit.score)).eq([(Some(&b"first"[..]), 100)]));
        assert!(!set.any(|id, entry| used.contains(id) == (entry.name == Some(b"far"))).unwrap());
    }
}

#[cfg(feature = "nsrl")]
#[test]
fn a_database_answers_several_threads_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rds.db");
    let mut script = "CREATE TABLE FILE (sha256, sha1, md5, file_name, file_size, package_id);
        CREATE INDEX a ON FILE (sha256); CREATE INDEX b ON FILE (sha1); CREATE INDEX c ON FILE (md5);"
        .to_owned();
    let known = |byte: u8| Known { size: 1, md5: byte, sha256: byte, name: byte.to_string() };
    for byte in 0..4 {
        let [sha256, md5] = [32, 16].map(|length| const_hex::encode(vec![byte; length]));
        write!(script, "INSERT INTO FILE VALUES ('{sha256}', '', '{md5}', '{byte}', 1, 1);")
            .unwrap();
    }
    rusqlite::Connection::open(&path).unwrap().execute_batch(&script).unwrap();
    let set = &load([&path]);
    let names = move |byte| {
        let hits = set.find(&Algorithms::standard(), &known(byte).record()).unwrap();
        Vec::from_iter(hits.distinct().map(|hit| hit.name.unwrap().to_vec()))
    };
    // The scan keeps one connection busy, so the threads must open others.
    set.scan(|_, _| {
        let found = std::thread::scope(|scope| {
            [1, 3, 9].map(|byte| scope.spawn(move || names(byte))).map(|it| it.join().unwrap())
        });
        assert_eq!(found, [vec![b"1"], vec![b"3"], vec![]]);
        Ok(())
    })
    .unwrap();
    assert_eq!(set.count().unwrap(), 4);
}
