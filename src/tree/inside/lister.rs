//! Takes what readers list into a catalogue, holds them to the limits, and enters nested containers.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use foldhash::HashSet;

use super::catalogue::Catalogue;
use super::compression::{Decoder, StreamCompression, Unpacked, explain};
use super::disk_images::{self, Candidate};
use super::evidence;
use super::formats::{
    HEAD, ReadWith, Role, TreeFormat, begins_container, format_of, is_known, layers,
    may_end_as_container, rivals,
};
use super::limits::{
    Allowance, DEEPEST_NESTING, EXPANDS_TOO_FAR, LONGEST_PATH, MOST_REFUSALS, NESTED_TOO_DEEP,
};
use super::member::{DELETED_FOLDER, Member, MemberContent, MemberSink, OpenDecoder, component};
use super::pipe::Pipe;
use super::row::CatalogueRow;
use super::shadowed::{SNAPSHOTS_FOLDER, Shadowed};
use super::spool::Spool;
use super::streamed::StreamedMember;
use crate::core::error::describe;
use crate::core::names;
use crate::core::options::hint;
use crate::core::text::Utc;
use crate::source::image::{self, DiskOrFiles};
use crate::source::kit::{damaged, filetime, refused};
use crate::source::volume::lvm::{self, PhysicalVolume};
use crate::source::volume::{self, Unlocked, shadow};
use crate::source::{Decoded, Medium, Source, SourceReader, exactly};
use crate::sys::ExtendedAttributes;
use crate::tree::entry::{Deletion, Name};
use crate::tree::folder::MAX_DEPTH;
use crate::tree::one_pass::{EarlyDigests, OnePass, Submit};
use crate::tree::selection::InsideOptions;

/// The number of the empty medium that every catalogue begins with.
const NO_MEDIUM: u32 = 0;
const MOST_EARLY_ZEROS: u64 = 256 << 20;

pub struct MemberLister<'a> {
    options: &'a InsideOptions,
    catalogue: Catalogue,
    allowance: Allowance,
    spool: Spool,
    images: Vec<Candidate>,
    /// Those of the disk in hand, each with its folder.
    physical_volumes: Vec<(Vec<u8>, PhysicalVolume)>,
    /// Each is kept once, as most files share theirs with many others.
    attribute_sets: HashSet<Arc<ExtendedAttributes>>,
    submit: Option<&'a mut Submit<'a>>,
    /// If the container is a pipe: that, and how many of its bytes have raised the limits.
    pipe: Option<(Pipe, u64)>,
    /// Where the reader in hand is: the folder that stands for its medium, and that medium's number.
    folder: Vec<u8>,
    medium: u32,
    depth: usize,
    /// Whether that medium lies within a file of another container.
    is_nested: bool,
    /// How many nested containers have passed a limit.
    refusals: usize,
}

/// The size of what a compressed file holds, or more than `most` if it is larger.
pub fn unpacked_size(packed: &Medium, most: u64, options: &InsideOptions) -> io::Result<u64> {
    // Most are small, and then threads would cost more than they gain.
    let threads = if packed.len() < 1 << 20 { 1 } else { options.threads() };
    let decoder = StreamCompression::on(packed)?.parallel_decoder(packed, threads);
    let size = io::copy(&mut decoder.take(most.saturating_add(1)), &mut io::sink());
    size.map_err(|error| damaged(explain(error)))
}

impl<'a> MemberLister<'a> {
    /// The catalogue of all that `fill` lists from a container of this size.
    pub fn catalogue(
        root: Name,
        size: u64,
        options: &'a InsideOptions,
        fill: impl FnOnce(&mut MemberLister) -> io::Result<()>,
    ) -> io::Result<Catalogue> {
        let mut list = Some(|submit: Option<&mut Submit>| {
            let mut lister = MemberLister {
                options,
                catalogue: Catalogue::new(root, options.attributes),
                allowance: Allowance::for_container(size),
                spool: Spool::default(),
                images: Vec::new(),
                physical_volumes: Vec::new(),
                attribute_sets: HashSet::default(),
                submit: submit.map(|it| it as _),
                pipe: None,
                folder: Vec::new(),
                medium: NO_MEDIUM,
                depth: 0,
                is_nested: false,
                refusals: 0,
            };
            lister.with_volume_groups(|it| fill(it))?;
            lister.allowance.spend(0, 0).map(|()| lister.catalogue.finish())
        });
        let (mut listed, mut early) = (None, EarlyDigests::default());
        if let Some(OnePass { hasher, .. }) = &options.one_pass {
            early.algorithms = hasher.algorithms().clone();
            let mut list =
                |submit: &mut Submit| listed = list.take().map(|list| list(Some(submit)));
            hasher.hash(&mut list, &mut |offset, result| early.push(offset, result))?;
        }
        let mut catalogue =
            listed.or(list.map(|list| list(None))).expect("one of them has listed")?;
        catalogue.early = early;
        Ok(catalogue)
    }

    /// Lists the tar in a pipe as it comes.
    pub fn list_pipe(&mut self, pipe: Pipe, format: &TreeFormat) -> io::Result<()> {
        let medium = pipe.medium();
        self.pipe = Some((pipe, 0));
        self.list(Vec::new(), medium, format)
    }

    /// Lists a disk image or any format of the table, as the folder in hand.
    pub fn container(&mut self, medium: Medium) -> io::Result<()> {
        match image::open_medium(&medium)? {
            Some(image) => self.image(image),
            None => self.volume(b"", medium),
        }
    }

    /// Has `list` list one container as `folder`. Fails only if a limit is passed.
    fn within(
        &mut self,
        folder: Vec<u8>,
        list: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let outer = (std::mem::replace(&mut self.folder, folder), self.medium);
        self.depth += 1;
        let listed = match self.depth > DEEPEST_NESTING {
            true => self.allowance.refuse(NESTED_TOO_DEEP),
            false => list(self),
        };
        let recorded = listed.or_else(|error| self.fail(b"", error));
        self.depth -= 1;
        (self.folder, self.medium) = outer;
        recorded
    }

    pub fn list(&mut self, folder: Vec<u8>, medium: Medium, format: &TreeFormat) -> io::Result<()> {
        let read = |lister: &mut Self| {
            lister.add_medium(medium.clone());
            if format.role == Role::Volume {
                layers::account_for_raid(&medium, lister)?;
            }
            let read = match format.read {
                ReadWith::Reader(read) => read,
                ReadWith::Unpacking => return lister.list_unpacked(&medium),
                ReadWith::SingleFile => return lister.add_unpacked(&medium),
                ReadWith::Nothing(why) => {
                    return Err(io::Error::other(format!("this is {}, {why}", format.name)));
                }
            };
            for rival in rivals(format, &medium)? {
                let text =
                    format!("it was read as {}, but also has the marks of {rival}", format.name);
                lister.remark(b"", &text)?;
            }
            let listed_before = lister.catalogue.mark();
            let listed = lister.with_images(|lister| read(&medium, lister));
            // An empty volume is no folder, lest it hide that all the files lie in another.
            if let [only] = &lister.catalogue.rows[listed_before.rows..]
                && only.is_folder()
                && only.path().len() == lister.folder.len()
            {
                lister.catalogue.rows.pop();
            }
            if lister.options.deleted {
                lister.catalogue.mark_contested(listed_before.rows, lister.medium);
                lister.remark_on_deleted(listed_before.rows)?;
            }
            lister.catalogue.resolve_links(listed_before, lister.medium, &mut lister.allowance)?;
            listed
                .map_err(|error| io::Error::other(format!("{}: {}", format.name, describe(&error))))
        };
        self.within(folder, read)
    }

    /// For the lists that have no place for a file's note. It looks at the rows from `first` on.
    fn remark_on_deleted(&mut self, first: usize) -> io::Result<()> {
        let mut own = self.catalogue.rows[first..].iter().filter(|it| it.medium == self.medium);
        match own.any(|row| row.metadata.deletion == Deletion::Deleted && !row.is_folder()) {
            true => self.remark(b"", "any deleted file may have been overwritten without a trace"),
            false => Ok(()),
        }
    }

    /// Lists what a disk image holds, as the folder in hand.
    pub fn image(&mut self, content: DiskOrFiles) -> io::Result<()> {
        match content {
            DiskOrFiles::Disk { open, unacquired, snapshots, .. } => {
                self.unread_snapshots(b"", snapshots)?;
                if let Some((first, _)) = unacquired.first() {
                    let count = unacquired.iter().map(|run| run.1).fold(0, u64::saturating_add);
                    let problem = format!(
                        "{count} sectors, the first being {first}, could not be read when it was acquired, so a file that lay there has a wrong digest{}",
                        hint("; --verify-image lists them")
                    );
                    self.fail(b"", io::Error::other(problem))?;
                }
                self.volume(b"", Medium::of(open()?.into()))
            }
            DiskOrFiles::Files(evidence) => self.with_images(|it| evidence::read(*evidence, it)),
            DiskOrFiles::Raw => Ok(()),
        }
    }

    fn add_medium(&mut self, medium: Medium) {
        self.medium = self.catalogue.media.len() as u32;
        self.catalogue.media.push(medium);
    }

    /// A reader's path as the catalogue has it. No `..` in it leads out of the container.
    fn full_path(&self, parts: &[&[u8]]) -> Vec<u8> {
        let components = parts.iter().flat_map(|part| part.split(|&byte| byte == b'/'));
        let mut path = self.folder.clone();
        for name in components.filter(|it| !matches!(*it, b"" | b".")) {
            path.extend((!path.is_empty()).then_some(b'/'));
            path.extend_from_slice(&component(name));
        }
        path
    }

    fn fail_at(&mut self, path: &[u8], medium: u32, problem: &str) -> io::Result<()> {
        self.allowance.spend(0, size_of::<CatalogueRow>() + path.len() + problem.len())?;
        self.catalogue.push(path, medium, Default::default(), None, Err(problem.into()));
        Ok(())
    }

    fn keep_attributes(
        &mut self,
        attributes: ExtendedAttributes,
    ) -> io::Result<Option<Arc<ExtendedAttributes>>> {
        /// A map's first node.
        const OVERHEAD: usize = 576;
        if attributes.is_empty() || !self.options.attributes {
            return Ok(None);
        } else if let Some(kept) = self.attribute_sets.get(&attributes) {
            return Ok(Some(kept.clone()));
        }
        let sizes = attributes.iter().map(|(name, value)| 64 + name.len() + value.len());
        self.allowance.spend(0, OVERHEAD + sizes.sum::<usize>())?;
        let kept = Arc::new(attributes);
        self.attribute_sets.insert(kept.clone());
        Ok(Some(kept))
    }

    fn remark_at(&mut self, path: &[u8], text: &str) -> io::Result<()> {
        self.allowance.spend(0, 64 + path.len() + text.len())?;
        self.catalogue.remarks.push((self.catalogue.name(path), text.into()));
        Ok(())
    }

    /// What a file counts for against the limit on size. `None` if it passes that by itself.
    fn size_within_limit(&mut self, content: &MemberContent) -> io::Result<Option<u64>> {
        let is_stream = !self.catalogue.media[self.medium as usize].is_seekable();
        let (mut size, mut to_decode) =
            (content.size(), if is_stream { content.stored_size() } else { 0 });
        if let Some((pipe, counted)) = self.pipe.as_mut().filter(|_| is_stream) {
            let reached = pipe.reached();
            self.allowance.grow(reached - std::mem::replace(counted, reached));
            // These bytes have yet to come, and the pipe holds them to the limit as they do.
            size -= std::mem::take(&mut to_decode);
        }
        if size <= self.allowance.largest_file {
            return Ok(Some(size));
        }
        // The next member of a stream is reached only by decoding this one.
        self.allowance.spend(to_decode, 0).map(|()| None)
    }

    /// Has a member of the stream hashed as it passes. `copy` has its bytes if it is a container.
    fn hash_early(
        &mut self,
        path: &[u8],
        content: &MemberContent,
        copy: Option<&Medium>,
    ) -> io::Result<()> {
        let medium = &self.catalogue.media[self.medium as usize];
        let (Some(submit), Some(OnePass { filter, .. }), Some(offset), false) =
            (&mut self.submit, &self.options.one_pass, content.position(), medium.is_seekable())
        else {
            return Ok(());
        };
        // Holes take long to hash, and the container may yet prove to be a bomb.
        let is_wanted = content.size() - content.stored_size() <= MOST_EARLY_ZEROS
            && (filter.selects_everything()
                || filter.selects(&self.catalogue.name(path).relative()));
        // A pipe gives no second chance, as to a hard link whose target is not selected.
        if !is_wanted && self.pipe.is_none() {
            return Ok(());
        }
        self.allowance.spend(0, EarlyDigests::MEMORY_FOR_EACH)?;
        let (content, medium) = match copy {
            Some(copy) => (MemberContent::whole(copy.len()), copy.clone()),
            None => (content.clone(), medium.clone()),
        };
        submit(Arc::new(StreamedMember { offset, content, medium }))
    }

    /// Copies what a decoder gives. Damage is named, and what precedes it is still listed.
    fn copy(&mut self, decoder: Decoder) -> io::Result<Medium> {
        let (kept, read) = self.spool.keep(decoder.take(self.allowance.bytes.saturating_add(1)))?;
        // Its members are counted as they are added. A stream that is all padding is not.
        if kept.len() > self.allowance.bytes {
            self.allowance.spend(kept.len(), 0)?;
        }
        read.or_else(|error| self.fail(b"", damaged(explain(error)))).map(|()| kept)
    }

    fn list_unpacked(&mut self, packed: &Medium) -> io::Result<()> {
        let compression = StreamCompression::on(packed)?;
        let copy = self.copy(compression.parallel_decoder(packed, self.options.threads()))?;
        layers::account_for_frames(compression, packed, self)?;
        packed.finish().and_then(|()| self.container(copy))
    }

    /// Adds the one file that `packed` holds. Its size is learnt by decoding it.
    fn add_unpacked(&mut self, packed: &Medium) -> io::Result<()> {
        let compression = StreamCompression::on(packed)?;
        let size = unpacked_size(packed, self.allowance.largest_file, self.options)?;
        layers::account_for_frames(compression, packed, self)?;
        let own = self.catalogue.name(&self.folder).path;
        let path = StreamCompression::plain_name(names::bytes(own.file_name().unwrap_or_default()));
        let open = move |packed: &Medium| Ok(Decoded::boxed(compression.decoder(packed)));
        let content = MemberContent::encoded(size, None, open);
        self.add(Member { path: path.into(), metadata: Default::default(), content })
    }

    /// A file as a medium that can seek. `None` if that would take a copy, and it is no container.
    fn seekable(&mut self, content: &MemberContent) -> io::Result<Option<Medium>> {
        let (medium, size) = (self.catalogue.media[self.medium as usize].clone(), content.size());
        let source = exactly(content.open(&medium)?, size, medium);
        if source.is_seekable() {
            return Ok(Some(Medium::new(source.into(), size)));
        }
        let (mut rest, mut head) = (SourceReader { source: source.into(), offset: 0 }, Vec::new());
        rest.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
        // The first partition of a disk whose table is wiped lies within this.
        if head.first_chunk() == Some(&[0; 512]) {
            rest.by_ref().take(2 << 20).read_to_end(&mut head)?;
        }
        (begins_container(&head) || may_end_as_container(&head, size))
            .then(|| self.spool.keep_whole(Cursor::new(head).chain(rest)))
            .transpose()
    }

    /// Lists a file too, if it is a container.
    fn enter(&mut self, path: &[u8], inner: Medium) -> io::Result<()> {
        let size = inner.len();
        let is_image = image::is_container(&inner)?;
        let format = if is_image { None } else { format_of(&inner)? };
        if is_image || (format.is_some() && image::is_named_as_part(&names::to_path(path))) {
            self.images.push(Candidate { row: self.catalogue.rows.len() - 1, medium: inner });
            return Ok(());
        }
        format.map_or(Ok(()), |format| self.nested(size, |it| it.list(path.into(), inner, format)))
    }

    /// Has `read` list a container, and then enters the disk images among its members.
    fn with_images(&mut self, read: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        let (first_row, outer) = (self.catalogue.rows.len(), std::mem::take(&mut self.images));
        let listed = read(self);
        let found = std::mem::replace(&mut self.images, outer);
        self.allowance.spend(0, 0)?;
        for image in disk_images::open_all(&self.catalogue, first_row, &mut self.spool, found) {
            let path = self.catalogue.path(image.row).to_vec();
            let list = |lister: &mut Self, content| match content {
                DiskOrFiles::Raw => lister.volume(b"", image.medium),
                content => {
                    // Logical evidence has no reader that would give its files a medium of their own.
                    lister.add_medium(image.medium);
                    lister.image(content)
                }
            };
            let entered = image.content.and_then(|content| {
                self.nested(image.size, |it| it.within(path.clone(), |it| list(it, content)))
            });
            entered.or_else(|error| self.fail_to_enter(&path, &error))?;
        }
        listed
    }

    /// Has `list` list a disk, and then lists the logical volumes that its physical ones make up.
    fn with_volume_groups(
        &mut self,
        list: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let outer = std::mem::take(&mut self.physical_volumes);
        let listed = list(self);
        let found = std::mem::replace(&mut self.physical_volumes, outer);
        listed.and_then(|()| if found.is_empty() { Ok(()) } else { self.list_groups(found) })
    }

    /// A group is listed in the folder of its first physical volume.
    fn list_groups(&mut self, found: Vec<(Vec<u8>, PhysicalVolume)>) -> io::Result<()> {
        let (folders, physical): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        lvm::groups(&physical).into_iter().try_for_each(|(first, group)| {
            self.within(folders[first].clone(), |lister| {
                lister.with_volume_groups(|lister| layers::list_group(group?, lister))
            })
        })
    }

    /// The file itself is sound, so a hard link to it must not find this row.
    fn fail_to_enter(&mut self, path: &[u8], error: &io::Error) -> io::Result<()> {
        self.fail_at(path, NO_MEDIUM, &format!("cannot look inside: {}", describe(error)))
    }

    /// A file of the outermost container has limits of its own, for all that is nested in it. If it
    /// passes one, it alone is refused, so that a bomb on a disk hides none of the other files.
    fn nested(
        &mut self,
        size: u64,
        list: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.is_nested {
            return self.with_volume_groups(list);
        } else if self.refusals == MOST_REFUSALS {
            return Err(io::Error::other(format!("{MOST_REFUSALS} others here passed a limit")));
        }
        let (given, listed_before, spooled_before) =
            (self.allowance.for_nested(size), self.catalogue.mark(), self.spool.len());
        let outer = std::mem::replace(&mut self.allowance, given);
        self.is_nested = true;
        let listed = self.with_volume_groups(list);
        self.is_nested = false;
        let left = std::mem::replace(&mut self.allowance, outer);
        let Some(refusal) = left.refusal else {
            self.allowance.settle(given, left);
            return listed;
        };
        self.refusals += 1;
        self.catalogue.truncate(listed_before);
        self.spool.truncate(spooled_before)?;
        Err(io::Error::other(refusal))
    }
}

impl MemberSink for MemberLister<'_> {
    fn wants_times(&self) -> bool {
        self.options.times
    }

    fn wants_deleted(&self) -> bool {
        self.options.deleted
    }

    fn wants_attributes(&self) -> bool {
        self.options.attributes
    }

    fn add_with(&mut self, member: Member, attributes: ExtendedAttributes) -> io::Result<()> {
        let Member { path, metadata, mut content } = member;
        let above = if metadata.deletion == Deletion::Live { b"" } else { DELETED_FOLDER };
        let path = self.full_path(&[above, &path]);
        if path.len() > LONGEST_PATH || memchr::memchr_iter(b'/', &path).count() >= MAX_DEPTH {
            let problem =
                format!("a path is beyond the limit of 128 KiB and {MAX_DEPTH} components");
            return Err(io::Error::other(problem));
        }
        match content {
            _ if path != self.folder => {}
            // A nested container has a row already, as a file.
            MemberContent::Folder if self.is_nested => return Ok(()),
            MemberContent::Folder => {}
            _ => return self.fail_at(&path, self.medium, "a member has no name"),
        }
        let Some(size) = self.size_within_limit(&content)? else {
            return self.fail_at(&path, self.medium, EXPANDS_TOO_FAR);
        };
        if let MemberContent::HardLink(target) = &mut content {
            *target = self.full_path(&[target]).into();
        }
        self.allowance.spend(size, size_of::<CatalogueRow>() + path.len() + content.memory())?;
        // What holds for every deleted file is said once for its volume.
        if let Some(caveat) = metadata.caveat().filter(|_| metadata.deletion != Deletion::Deleted) {
            self.remark_at(&path, caveat)?;
        }
        let inner = (self.options.nested && content.size() > 0).then(|| self.seekable(&content));
        let inner = inner.and_then(Result::transpose);
        self.hash_early(&path, &content, inner.as_ref().and_then(|it| it.as_ref().ok()))?;
        let attributes = self.keep_attributes(attributes)?;
        self.catalogue.push(&path, self.medium, metadata, attributes, Ok(content));
        match inner.map(|inner| self.enter(&path, inner?)) {
            Some(Err(error)) => self.fail_to_enter(&path, &error),
            _ => Ok(()),
        }
    }

    fn fail(&mut self, path: &[u8], error: io::Error) -> io::Result<()> {
        self.fail_at(&self.full_path(&[path]), self.medium, &describe(&error))
    }

    fn remark(&mut self, path: &[u8], text: &str) -> io::Result<()> {
        self.remark_at(&self.full_path(&[path]), text)
    }

    fn recognises(&self, medium: &Medium) -> bool {
        is_known(medium)
    }

    fn unlock(&mut self, medium: &Medium) -> io::Result<Unlocked> {
        let name = names::shown(&*self.catalogue.name(&self.folder).path).into_owned();
        volume::unlock(medium, &self.options.image.keys, &name)
            .inspect(|_| self.spool.is_secret = true)
    }

    fn physical_volume(&mut self, volume: PhysicalVolume) -> io::Result<()> {
        if self.physical_volumes.len() == lvm::MOST_PHYSICAL_VOLUMES {
            return Err(refused("the disk has too many physical volumes"));
        }
        self.allowance.spend(0, volume.text.as_ref().map_or(0, String::len))?;
        self.physical_volumes.push((self.folder.clone(), volume));
        Ok(())
    }

    fn unread_snapshots(&mut self, path: &[u8], count: u64) -> io::Result<()> {
        let text = format!("its snapshots, of which it has {count}, were not read");
        match count {
            0 => Ok(()),
            _ if self.options.snapshots => self.fail(path, refused(text)),
            _ => self.remark(path, &text),
        }
    }

    fn shadow_copies(&mut self, medium: &Medium) -> io::Result<()> {
        // A shadow copy still has the tables of those that were older.
        if self.catalogue.shadowed.contains_key(&self.medium)
            || shadow::count(medium).is_ok_and(|it| it == 0)
        {
            return Ok(());
        } else if !self.options.snapshots {
            return self.remark(
                b"",
                &format!("its shadow copies were not read{}", hint("; add --snapshots")),
            );
        }
        let copies = match shadow::copies(medium) {
            Ok(copies) => copies,
            Err(error) => return self.fail(SNAPSHOTS_FOLDER.as_bytes(), error),
        };
        let own = Shadowed::volume();
        for (copy, number) in copies.into_iter().zip(1..) {
            let path = format!("{SNAPSHOTS_FOLDER}/{number}").into_bytes();
            let copy = match copy {
                Ok(copy) => copy,
                Err(error) => {
                    self.fail(&path, error)?;
                    continue;
                }
            };
            if let Some(made) = filetime(copy.created) {
                self.remark(
                    &path,
                    &format!("this shadow copy was made at {}", Utc::at(made.seconds)),
                )?;
            }
            let (medium, number) = (copy.medium(), self.catalogue.media.len() as u32);
            self.catalogue.shadowed.insert(number, own.copy(copy));
            self.volume(&path, medium)?;
            // With no file system it was given no number, and the next medium will have this one.
            if self.catalogue.media.len() == number as usize {
                self.catalogue.shadowed.remove(&number);
            }
        }
        self.catalogue.shadowed.insert(self.medium, own);
        Ok(())
    }

    fn volume(&mut self, path: &[u8], medium: Medium) -> io::Result<()> {
        match format_of(&medium) {
            Ok(Some(format)) => self.list(self.full_path(&[path]), medium, format),
            Ok(None) if layers::is_swap(&medium) => {
                self.remark(path, "it is swap space, which holds no files")
            }
            Ok(None) => self
                .fail(path, io::Error::other("its file system is unknown, encrypted or damaged")),
            Err(error) => self.fail(path, error),
        }
    }

    fn unpack(&mut self, packed: &Medium, with: Option<StreamCompression>) -> io::Result<Medium> {
        let (threads, pipe) = (self.options.threads(), self.pipe.clone());
        let pipe = pipe.filter(|_| !packed.is_seekable());
        let open = move |packed: &Medium| match (with, &pipe) {
            (None, _) => Box::new(packed.reader()),
            (Some(with), None) => with.parallel_decoder(packed, threads),
            (Some(with), Some((pipe, _))) => pipe.limit(with.parallel_decoder(packed, threads)),
        };
        self.decode(packed, Box::new(open))
    }

    /// A nested stream is copied, or each of them would keep its decoder until the run ends.
    fn decode(&mut self, packed: &Medium, open: OpenDecoder) -> io::Result<Medium> {
        let medium = match self.is_nested || self.depth > 1 {
            true => self.copy(open(packed))?,
            false => Unpacked::new(packed, open).into_medium(),
        };
        self.use_medium(medium)
    }

    fn use_medium(&mut self, medium: Medium) -> io::Result<Medium> {
        self.add_medium(medium.clone());
        Ok(medium)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    /// A reader may keep something for each remark, as NTFS keeps the path of a damaged folder.
    #[test]
    fn a_reader_that_only_makes_remarks_is_stopped_at_the_limit() {
        let (options, text) = (InsideOptions::default(), "x".repeat(1 << 20));
        let mut made = 0;
        let listed = MemberLister::catalogue(Name::root(Path::new("x")), 0, &options, |lister| {
            (0..300).try_for_each(|_| lister.remark(b"", &text).map(|()| made += 1))
        });
        assert!(listed.is_err());
        assert_eq!(made, 255);
    }
}
