//! A client of the Network Block Device protocol: reads and block status, one request at a time.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::ops::Range;
use std::os::unix::net::UnixStream;

use crate::source::kit::{Be, refused};

const GREETING: &[u8] = b"NBDMAGICIHAVEOPT";
const OPTION_MAGIC: &[u8] = b"IHAVEOPT";
const OPTION_REPLY_MAGIC: u64 = 0x3_e889_0455_65a9;
const FIXED_NEWSTYLE: u32 = 1;

const OPTION_GO: u32 = 7;
const OPTION_STRUCTURED_REPLY: u32 = 8;
const OPTION_SET_META_CONTEXT: u32 = 10;
const REPLY_ACK: u64 = 1;
const REPLY_IS_ERROR: u64 = 1 << 31;
const REPLY_INFO: u64 = 3;
const ALLOCATION: &[u8] = b"base:allocation";

const REQUEST_MAGIC: u32 = 0x2560_9513;
/// Without it, QEMU asks the file system where the holes are and does not read them.
const DO_NOT_FRAGMENT: u16 = 1 << 2;
const COMMAND_READ: u16 = 0;
const COMMAND_BLOCK_STATUS: u16 = 7;
const CHUNK_MAGIC: u64 = 0x668e_33ef;
const CHUNK_IS_LAST: u8 = 1;
const CHUNK_NONE: u16 = 0;
const CHUNK_DATA: u16 = 1;
const CHUNK_HOLE: u16 = 2;
const CHUNK_STATUS: u16 = 5;
const CHUNK_IS_ERROR: u16 = 1 << 15;
const STATE_ZERO: u64 = 2;

/// Servers need not take reads of more than 32 MiB, and allocate what they are asked for.
const LONGEST_READ: usize = 4 << 20;
const LONGEST_STATUS: u64 = 1 << 30;
const LONGEST_PAYLOAD: u64 = 4 << 20;

/// A part of the disk, and whether it is known to read as zeros.
pub struct NbdExtent {
    pub range: Range<u64>,
    pub is_zeros: bool,
}

pub struct Connection {
    stream: UnixStream,
    pub size: u64,
}

/// Consumes one chunk of a reply, given its kind and length.
type Take<'a> = &'a mut dyn FnMut(&UnixStream, u16, u64) -> io::Result<()>;

fn protocol_error() -> io::Error {
    refused("its answer breaks the NBD protocol")
}

fn receive<const N: usize>(mut stream: &UnixStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn receive_payload(mut stream: &UnixStream, length: u64) -> io::Result<Vec<u8>> {
    if length > LONGEST_PAYLOAD {
        return Err(protocol_error());
    }
    let mut payload = vec![0; length as usize];
    stream.read_exact(&mut payload).map(|()| payload)
}

impl Connection {
    /// Opens the default export. Any timeout on `stream` holds until then.
    pub fn open(mut stream: UnixStream) -> io::Result<Self> {
        if !receive::<18>(&stream)?.starts_with(GREETING) {
            return Err(protocol_error());
        }
        stream.write_all(&FIXED_NEWSTYLE.to_be_bytes())?;
        let mut connection = Self { stream, size: 0 };
        connection.negotiate(OPTION_STRUCTURED_REPLY, &[])?;
        // An empty export name, then one query.
        let counts = [0, 1, ALLOCATION.len() as u32].map(u32::to_be_bytes);
        connection
            .negotiate(OPTION_SET_META_CONTEXT, &[counts.as_flattened(), ALLOCATION].concat())?;
        // An empty export name, and no requests for more than the size.
        connection.size = connection.negotiate(OPTION_GO, &[0; 6])?.ok_or_else(protocol_error)?;
        connection.stream.set_read_timeout(None)?;
        Ok(connection)
    }

    /// Gives the export's size, if the replies state it.
    fn negotiate(&mut self, option: u32, data: &[u8]) -> io::Result<Option<u64>> {
        let head = [option, data.len() as u32].map(u32::to_be_bytes);
        self.stream.write_all(&[OPTION_MAGIC, head.as_flattened(), data].concat())?;
        let mut size = None;
        loop {
            let head = receive::<20>(&self.stream)?;
            if Be(&head).u64(0) != OPTION_REPLY_MAGIC {
                return Err(protocol_error());
            }
            let payload = receive_payload(&self.stream, Be(&head).wide32(16))?;
            match Be(&head).wide32(12) {
                REPLY_ACK => return Ok(size),
                REPLY_INFO if payload.len() == 12 && payload[..2] == [0, 0] => {
                    size = Some(Be(&payload).u64(2));
                }
                REPLY_IS_ERROR.. => {
                    return Err(refused("qemu-nbd is too old: 3.0 or later is needed"));
                }
                _ => {}
            }
        }
    }

    pub fn read(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut parts = buffer.chunks_mut(LONGEST_READ).zip((offset..).step_by(LONGEST_READ));
        parts.try_for_each(|(part, at)| self.read_once(at, part))
    }

    fn read_once(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut filled = 0;
        self.request(
            COMMAND_READ,
            offset,
            buffer.len() as u32,
            &mut |mut stream, kind, length| {
                let (at, length) = match (kind, length) {
                    (CHUNK_DATA, 8..) => (Be(&receive::<8>(stream)?).u64(0), length - 8),
                    (CHUNK_HOLE, 12) => {
                        receive::<12>(stream).map(|hole| (Be(&hole).u64(0), Be(&hole).wide32(8)))?
                    }
                    _ => return Err(protocol_error()),
                };
                let start = at.checked_sub(offset).and_then(|start| usize::try_from(start).ok());
                let part =
                    start.and_then(|start| buffer.get_mut(start..)?.get_mut(..length as usize));
                let part = part.ok_or_else(protocol_error)?;
                filled += part.len();
                if kind == CHUNK_DATA {
                    return stream.read_exact(part);
                }
                part.fill(0);
                Ok(())
            },
        )?;
        if filled == buffer.len() { Ok(()) } else { Err(protocol_error()) }
    }

    /// Describes the disk from `offset` on, as far as the server cares to.
    pub fn status(&mut self, offset: u64) -> io::Result<Vec<NbdExtent>> {
        let (size, mut stretches) = (self.size, Vec::<NbdExtent>::new());
        let asked = LONGEST_STATUS.min(size - offset) as u32;
        self.request(COMMAND_BLOCK_STATUS, offset, asked, &mut |stream, kind, length| {
            if kind != CHUNK_STATUS || length < 4 || !stretches.is_empty() {
                return Err(protocol_error());
            }
            for extent in receive_payload(stream, length)?[4..].as_chunks::<8>().0 {
                let start = stretches.last().map_or(offset, |last| last.range.end);
                let end = start.saturating_add(Be(extent).wide32(0)).min(size);
                let is_zeros = Be(extent).wide32(4) & STATE_ZERO != 0;
                match stretches.last_mut() {
                    Some(last) if last.is_zeros == is_zeros => last.range.end = end,
                    _ => stretches.push(NbdExtent { range: start..end, is_zeros }),
                }
            }
            Ok(())
        })?;
        Ok(stretches)
    }

    /// Sends a request, and has `take` consume each chunk of the reply.
    fn request(&mut self, command: u16, offset: u64, length: u32, take: Take) -> io::Result<()> {
        // The cookie stays zero.
        let flags = if command == COMMAND_READ { DO_NOT_FRAGMENT } else { 0 };
        let mut request = [0; 28];
        request[..4].copy_from_slice(&REQUEST_MAGIC.to_be_bytes());
        request[4..6].copy_from_slice(&flags.to_be_bytes());
        request[6..8].copy_from_slice(&command.to_be_bytes());
        request[16..24].copy_from_slice(&offset.to_be_bytes());
        request[24..].copy_from_slice(&length.to_be_bytes());
        let result = self.stream.write_all(&request).and_then(|()| self.take_reply(take));
        if result.is_err() {
            // What is left of this reply must never be taken for the next.
            _ = self.stream.shutdown(Shutdown::Both);
        }
        result
    }

    fn take_reply(&self, take: Take) -> io::Result<()> {
        loop {
            let head = receive::<20>(&self.stream)?;
            let (kind, length) = (Be(&head).u16(6), Be(&head).wide32(16));
            match kind {
                _ if Be(&head).wide32(0) != CHUNK_MAGIC => return Err(protocol_error()),
                CHUNK_IS_ERROR.. => {
                    return Err(refused("it is damaged, or its parent has changed"));
                }
                CHUNK_NONE => {}
                _ => take(&self.stream, kind, length)?,
            }
            if head[5] & CHUNK_IS_LAST != 0 {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunk(kind: u16, is_last: bool, payload: &[&[u8]]) -> Vec<u8> {
        let payload = payload.concat();
        let mut chunk = (CHUNK_MAGIC as u32).to_be_bytes().to_vec();
        chunk.extend([0, is_last.into()].into_iter().chain(kind.to_be_bytes()).chain([0; 8]));
        chunk.extend((payload.len() as u32).to_be_bytes().into_iter().chain(payload));
        chunk
    }

    /// Gives a client whose server has said `replies` and will say no more.
    fn answered_with(replies: &[u8]) -> (Connection, UnixStream) {
        let (stream, mut server) = UnixStream::pair().unwrap();
        server.write_all(replies).unwrap();
        server.shutdown(Shutdown::Write).unwrap();
        (Connection { stream, size: 100 }, server)
    }

    fn data_then_hole() -> [Vec<u8>; 2] {
        [
            chunk(CHUNK_DATA, false, &[&13u64.to_be_bytes(), b"abc"]),
            chunk(CHUNK_HOLE, true, &[&10u64.to_be_bytes(), &3u32.to_be_bytes()]),
        ]
    }

    fn extents() -> Vec<u8> {
        let words = [0u32, 10, 3, 10, 2, 5, 1, 500, 2].map(u32::to_be_bytes);
        chunk(CHUNK_STATUS, true, &[words.as_flattened()])
    }

    #[test]
    fn a_read_is_put_together_from_chunks_and_must_be_complete() {
        let (replies, mut buffer) = (data_then_hole(), [9; 6]);
        let (mut client, _server) = answered_with(&replies.concat());
        client.read(10, &mut buffer).unwrap();
        assert_eq!(&buffer, b"\0\0\0abc");
        let (mut client, _server) = answered_with(&replies[1]);
        assert!(client.read(10, &mut buffer).is_err());
    }

    #[test]
    fn only_the_zero_flag_makes_a_hole() {
        let (mut client, _server) = answered_with(&extents());
        let found = client.status(5).unwrap();
        let found: Vec<_> = found.into_iter().map(|part| (part.range, part.is_zeros)).collect();
        assert_eq!(found, [(5..25, true), (25..30, false), (30..100, true)]);
    }

    #[test]
    fn mutated_replies_never_describe_bytes_outside_the_disk() {
        let mut rng = fastrand::Rng::with_seed(1);
        crate::core::mutation::assert_past_header(50, 2_000, || {
            let mut replies = [data_then_hole().concat(), extents()].concat();
            let at = rng.usize(..replies.len());
            replies[at] = rng.u8(..);
            let (mut client, _server) = answered_with(&replies);
            _ = client.read(10, &mut [0; 6]);
            let extents = client.status(5).unwrap_or_default();
            for extent in &extents {
                assert!(extent.range.start >= 5 && extent.range.end <= 100);
            }
            !extents.is_empty()
        });
    }
}
