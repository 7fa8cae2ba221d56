//! One `qemu-nbd` process for one image, and the source that reads from it.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::{self, Path};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use itertools::Itertools;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::nbd::{Connection, NbdExtent};
use super::vhdx::BlockTable;
use crate::core::error::describe;
use crate::core::names;
use crate::source::Source;
use crate::source::image::errors::in_file;
use crate::source::image::files::ImageFiles;
use crate::source::image::layer::{Layer, LayerChain, LayerFormat};
use crate::source::kit::{refused, within};

const PROGRAM: &str = "qemu-nbd";
const SOCKET: &str = "socket";
const TIMEOUT: Duration = Duration::from_secs(120);
/// A socket's whole path must fit in about a hundred bytes.
const LONGEST_TEMP_DIR: usize = 70;
/// With these, QEMU reads for one worker while it sends to another. Small disks make do with one.
const CONNECTIONS: usize = 3;
const LARGE_DISK: u64 = 256 << 20;

pub fn serve(chain: LayerChain) -> io::Result<Box<dyn Source>> {
    let folder = private_folder()?;
    let image = stage(&chain, folder.path())?;
    let is_vhdx = matches!(chain.layers[0].format, LayerFormat::Vhdx);
    let blocks = if is_vhdx { BlockTable::find(&chain.files.get(0)?) } else { None };
    let has_plain_holes = (0..chain.files.count())
        .all(|index| chain.files.get(index).is_ok_and(|it| it.has_plain_holes()));
    chain.files.close();
    let mut log = tempfile::tempfile_in(&folder)?;
    let mut server = Server::start(folder.path(), &image, log.try_clone()?)?;
    let socket = folder.path().join(SOCKET);
    let Some(first) = server.await_client(&socket)? else {
        return Err(startup_error(&mut log));
    };

    let size = first.size;
    let (put_back, idle) = crossbeam_channel::bounded(CONNECTIONS);
    _ = put_back.send(first);
    for _ in (1..CONNECTIONS).filter(|_| size >= LARGE_DISK) {
        _ = put_back.send(Connection::open(UnixStream::connect(&socket)?)?);
    }
    // The folder goes now, and the server ends with its last client, so that nothing is left
    // even if this process is killed.
    let (known, failure) = Default::default();
    let (files, _server) = (chain.files, server);
    Ok(Box::new(NbdDisk {
        size,
        idle,
        put_back,
        known,
        failure,
        blocks,
        has_plain_holes,
        files,
        _server,
    }))
}

fn private_folder() -> io::Result<TempDir> {
    let usual = path::absolute(std::env::temp_dir())?;
    let parent = if names::bytes(&usual).len() > LONGEST_TEMP_DIR { "/tmp".into() } else { usual };
    (tempfile::Builder::new().prefix("deepsum-").permissions(Permissions::from_mode(0o700)))
        .tempdir_in(&parent)
        .map_err(in_file("temporary folder", &parent))
}

/// Links each of the chain's files into `folder` under a plain name, and describes the chain in
/// those names. No name from the user or from an image is then parsed by QEMU.
fn stage(chain: &LayerChain, folder: &Path) -> io::Result<Value> {
    let name_of = |index: usize| format!("file-{index}");
    let node = |index: usize| {
        let driver = if chain.files.is_device(index) { "host_device" } else { "file" };
        let direct = chain.files.options.uncached;
        json!({"driver": driver, "filename": name_of(index), "cache": {"direct": direct}})
    };
    for index in 0..chain.files.count() {
        symlink(path::absolute(chain.files.path(index))?, folder.join(name_of(index)))?;
    }
    // A null backing file tells QEMU to ignore whatever the image says.
    let mut below = Value::Null;
    for Layer { file, format } in chain.layers.iter().rev() {
        let mut own = node(*file);
        let mut layer = match format {
            LayerFormat::Raw { size } if *size < chain.files.size(*file) => {
                json!({"driver": "raw", "size": size})
            }
            LayerFormat::Raw { .. } => json!({"driver": "raw"}),
            LayerFormat::Vhdx => json!({"driver": "vhdx"}),
            LayerFormat::Vhd => json!({"driver": "vpc", "force_size_calc": "current_size"}),
            LayerFormat::Vdi => json!({"driver": "vdi"}),
            LayerFormat::Vmdk(descriptor) => {
                if let Some(descriptor) = descriptor {
                    let name = format!("descriptor-{file}");
                    fs::write(folder.join(&name), descriptor.rewritten(name_of))?;
                    own = json!({"driver": "file", "filename": name});
                }
                json!({"driver": "vmdk", "backing": below})
            }
            LayerFormat::Qcow2 { header, .. } => {
                header.require_whole(&chain.files.get(*file)?)?;
                json!({"driver": "qcow2", "backing": below})
            }
        };
        layer["file"] = own;
        if let LayerFormat::Qcow2 { data_file: Some(data), .. } = format {
            layer["data-file"] = node(*data);
        }
        below = layer;
    }
    Ok(below)
}

/// Why the server ended before it served.
fn startup_error(log: &mut File) -> io::Error {
    let mut said = Vec::new();
    _ = log.rewind().and_then(|()| log.take(64 << 10).read_to_end(&mut said));
    // It begins by quoting our names for the files, which mean nothing to the user.
    let start = memchr::memmem::rfind(&said, b"': ").map_or(0, |at| at + 3);
    let said = String::from_utf8_lossy(&said[start..]);
    let words = said.split_whitespace().join(" ");
    let words = names::shown(&words);
    // It has no statuses, so only its words tell a feature or an unreplayed log from damage.
    let is_sound = ["support", "replay"].iter().any(|word| words.contains(word));
    let doubt = if is_sound { "" } else { ", which may be damaged or truncated" };
    refused(format!("{PROGRAM} cannot open the image{doubt}: {words}"))
}

/// Ends when it is dropped.
struct Server(Child);

impl Server {
    fn start(folder: &Path, image: &Value, log: File) -> io::Result<Self> {
        let mut command = Command::new(PROGRAM);
        command.arg("--read-only").arg(format!("--shared={CONNECTIONS}"));
        command.arg("--socket").arg(folder.join(SOCKET));
        command.arg("--format").arg(image["driver"].as_str().unwrap_or_default());
        command.arg(format!("json:{image}"));
        command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        command.spawn().map(Self).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => not_installed(),
            _ => refused(format!("cannot run {PROGRAM}: {}", describe(&error))),
        })
    }

    /// The first connection, or `None` if the server gave up on the image.
    fn await_client(&mut self, socket: &Path) -> io::Result<Option<Connection>> {
        let started = Instant::now();
        while self.0.try_wait()?.is_none() {
            // It listens before it opens the image, so an early client may be hung up on.
            if let Ok(stream) = UnixStream::connect(socket) {
                stream.set_read_timeout(Some(TIMEOUT))?;
                match Connection::open(stream) {
                    Ok(connection) => return Ok(Some(connection)),
                    Err(error) if error.kind() == io::ErrorKind::Other => return Err(error),
                    Err(_) => {}
                }
            }
            if started.elapsed() > TIMEOUT {
                return Err(refused(format!("{PROGRAM} did not answer")));
            }
            std::thread::sleep((started.elapsed() / 8).max(Duration::from_millis(1)));
        }
        // POSIX lets a spawn succeed, and the child then report in this way that it could not start.
        if self.0.wait()?.code() == Some(127) { Err(not_installed()) } else { Ok(None) }
    }
}

fn not_installed() -> io::Error {
    refused(format!(
        "this image needs {PROGRAM}, which is not on the PATH; install the package \
         qemu-utils (Debian, Ubuntu), qemu-img (Fedora, Arch) or qemu (Homebrew)"
    ))
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct NbdDisk {
    size: u64,
    idle: Receiver<Connection>,
    put_back: Sender<Connection>,
    /// The server's latest answer about where the zeros are.
    known: Mutex<Vec<NbdExtent>>,
    /// Why a request first failed. Later ones only find its connection closed.
    failure: OnceLock<String>,
    blocks: Option<BlockTable>,
    /// Whether the server's answers about zeros can be believed. On macOS it takes data for holes.
    has_plain_holes: bool,
    files: ImageFiles,
    _server: Server,
}

impl NbdDisk {
    fn zeros_in_blocks(&self, offset: u64, holes: bool) -> io::Result<u64> {
        let Some(blocks) = self.blocks.as_ref().filter(|_| offset < self.size) else {
            return Ok(0);
        };
        Ok(blocks.zeros_at(&self.files.get(0)?, offset, holes)?.min(self.size - offset))
    }

    fn ask<T>(&self, request: impl FnOnce(&mut Connection) -> io::Result<T>) -> io::Result<T> {
        let mut connection = self.idle.recv().map_err(io::Error::other)?;
        let answer = request(&mut connection).map_err(|error| {
            let cause = self.failure.get_or_init(|| match error.kind() {
                io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe => {
                    "it hung up; the image may be damaged, or its parent may have changed".into()
                }
                _ => describe(&error),
            });
            refused(format!("{PROGRAM} cannot read the image: {cause}"))
        });
        _ = self.put_back.send(connection);
        answer
    }
}

impl Source for NbdDisk {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let buffer = within(buffer, offset, self.size);
        self.ask(|connection| connection.read(offset, buffer)).map(|()| buffer.len())
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        self.zeros_in_blocks(offset, false)
    }

    /// The server does not say which zeros its tables give, and which the file system.
    fn holes_at(&self, offset: u64) -> io::Result<u64> {
        let find = |known: &[NbdExtent]| {
            let extent = known.get(known.partition_point(|extent| extent.range.end <= offset))?;
            let zeros = if extent.is_zeros { extent.range.end - offset } else { 0 };
            extent.range.contains(&offset).then_some(zeros)
        };
        if offset >= self.size || self.blocks.is_some() || !self.has_plain_holes {
            return self.zeros_in_blocks(offset, true);
        }
        let mut known = self.known.lock().unwrap();
        if find(&known).is_none() {
            *known = self.ask(|connection| connection.status(offset))?;
        }
        Ok(find(&known).unwrap_or(0))
    }

    fn finish(&self) -> io::Result<()> {
        self.files.confirm_all()
    }
}
