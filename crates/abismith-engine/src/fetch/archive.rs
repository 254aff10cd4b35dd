//! Reads the entries of a tarball, a zip file, a wheel, or a conda or Debian package, detected by its content.

use std::cell::Cell;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use abismith_common::{Error, Result, with_causes};
use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};
use zip::result::ZipError;

use super::sparse;

const MAX_ENTRIES: usize = 1_000_000;
/// An archive may unpack to this, or to [`LARGEST_RATIO`] times its size if that is more.
const ALWAYS_ALLOWED: u64 = 1 << 30;
const LARGEST_RATIO: u64 = 200;
/// The most that the sizes listed in a manifest can add to that limit.
const LARGEST_LISTED: u64 = 64 << 30;
const LARGEST_LZMA_MEMORY: u64 = 512 << 20;
/// The tar crate reads long names and attributes into memory, whatever their size.
const LARGEST_HEADER: u64 = 1 << 20;
const LONGEST_LINK: u64 = 4096;
/// An `ar` archive whose first member marks it as a Debian package. A static library must not be unpacked.
const DEBIAN_MAGIC: &[u8] = b"!<arch>\ndebian-binary";

pub struct ArchiveEntry<'a> {
    /// Relative, with `/` between its parts and no `..`.
    pub path: String,
    pub kind: ArchiveEntryKind<'a>,
}

pub enum ArchiveEntryKind<'a> {
    Folder,
    File {
        content: &'a mut dyn Read,
        executable: bool,
    },
    Link(String),
    /// Another name for the earlier entry at this path.
    HardLink(String),
}

pub(super) type EntryVisitor<'v> = &'v mut dyn FnMut(ArchiveEntry<'_>) -> Result<()>;

/// Whether the name has the extension of a format that [`read`] supports.
pub fn has_archive_extension(name: &str) -> bool {
    const ENDINGS: &str = ".zip .tar .tgz .tbz2 .txz .tar.gz .tar.bz2 .tar.xz .tar.zst .tar.lz .tar.lzma";
    ENDINGS.split(' ').any(|ending| name.ends_with(ending))
}

/// Whether the file is in a format that [`read`] supports.
pub fn is_archive(file: &Path) -> Result<bool> {
    let mut opened = fs_err::File::open(file)?;
    if is_zip(&mut opened)? || starts_with(&mut opened, DEBIAN_MAGIC)? {
        return Ok(true);
    }
    let mut start = Vec::new();
    decompressed(opened)?.take(512).read_to_end(&mut start).map_err(|error| corrupt_archive(&error))?;
    // The oldest tar format has no magic number, but every one has a checksum.
    Ok(start.len() == 512
        && tar::Archive::new(&start[..]).entries()?.raw(true).next().is_none_or(|entry| entry.is_ok()))
}

/// The total size of the files that a manifest lists for an archive. It may unpack to that, however well it compresses.
#[derive(Clone, Copy)]
pub struct ListedSize(pub u64);

impl ListedSize {
    pub const UNKNOWN: Self = Self(0);
}

/// Calls `visit` on each entry. For a `.conda` file these come from its inner tarballs, and for a `.deb` from
/// `data.tar`.
pub fn read(file: &Path, listed: ListedSize, visit: EntryVisitor<'_>) -> Result<()> {
    let mut opened = fs_err::File::open(file)?;
    let allowed = ALWAYS_ALLOWED.max(opened.metadata()?.len().saturating_mul(LARGEST_RATIO));
    let mut reader =
        ArchiveReader { visit, allowed: allowed.saturating_add(listed.0.min(LARGEST_LISTED)), bytes: 0, entries: 0 };
    if is_zip(&mut opened)? {
        reader.zip(opened)
    } else if starts_with(&mut opened, DEBIAN_MAGIC)? {
        reader.tar(debian_member(opened, "data.tar")?)
    } else {
        reader.tar(opened)
    }
}

fn is_zip(file: &mut fs_err::File) -> io::Result<bool> {
    Ok(starts_with(file, b"PK\x03\x04")? || starts_with(file, b"PK\x05\x06")?)
}

fn starts_with(file: &mut fs_err::File, magic: &[u8]) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(magic.len() as u64).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(start == magic)
}

/// The text of a Debian package's `control` file, or `None` for any other kind of file.
pub fn debian_control(file: &Path) -> Result<Option<String>> {
    let mut opened = fs_err::File::open(file)?;
    if !starts_with(&mut opened, DEBIAN_MAGIC)? {
        return Ok(None);
    }
    let mut control = Vec::new();
    let mut visit = |ArchiveEntry { path, kind }: ArchiveEntry<'_>| {
        if let ("control", ArchiveEntryKind::File { content, .. }) = (&*path, kind) {
            content.take(LARGEST_HEADER).read_to_end(&mut control)?;
        }
        Ok(())
    };
    ArchiveReader { visit: &mut visit, allowed: ALWAYS_ALLOWED, bytes: 0, entries: 0 }
        .tar(debian_member(opened, "control.tar")?)?;
    Ok(Some(String::from_utf8_lossy(&control).into_owned()))
}

/// One of the two tarballs of a Debian package.
fn debian_member(mut file: fs_err::File, name: &str) -> Result<impl Read> {
    const FIRST_MEMBER: u64 = 8;
    const SIZE_FIELD: std::ops::Range<usize> = 48..58;
    file.seek(io::SeekFrom::Start(FIRST_MEMBER))?;
    let mut header = [0; 60];
    while file.read_exact(&mut header).is_ok() {
        let Ok(size) = String::from_utf8_lossy(&header[SIZE_FIELD]).trim().parse::<u32>() else { break };
        if header.starts_with(name.as_bytes()) {
            return Ok(file.take(size.into()));
        }
        // Members start at even offsets.
        file.seek_relative(i64::from(size) + i64::from(size % 2))?;
    }
    Err(Error::input(format!("the archive is damaged: it is a Debian package with no {name}")))
}

pub(super) fn decompressed<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    input.by_ref().take(6).read_to_end(&mut magic)?;
    let input = BufReader::with_capacity(128 * 1024, io::Cursor::new(magic.clone()).chain(input));
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        [0xfd, b'7', b'z', b'X', b'Z', 0] => Box::new(XzDecoder::new_multi_decoder(input)),
        // The legacy LZMA format has no magic number, but every tool starts it with these settings.
        [0x5d, 0, 0, ..] => Box::new(XzDecoder::new_stream(input, Stream::new_lzma_decoder(LARGEST_LZMA_MEMORY)?)),
        [b'L', b'Z', b'I', b'P', 0 | 1, _] => {
            Box::new(XzDecoder::new_stream(input, Stream::new_lzip_decoder(LARGEST_LZMA_MEMORY, CONCATENATED)?))
        }
        [b'B', b'Z', b'h', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(input)?),
        _ => Box::new(input),
    })
}

fn corrupt_archive(error: &dyn std::error::Error) -> Error {
    Error::input(format!("the archive is damaged: {}", with_causes(error)))
}

/// Normalises an entry's name. Returns `None` for the archive's root.
fn checked_path(name: &[u8]) -> Result<Option<String>> {
    let refuse = |why: &str| Error::input(format!("its entry `{}` {why}", String::from_utf8_lossy(name)));
    let text = std::str::from_utf8(name).map_err(|_| refuse("has a name that is not UTF-8"))?;
    let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if text.starts_with('/') || parts.contains(&"..") || cfg!(windows) && text.contains(['\\', ':']) {
        return Err(refuse("leads outside the folder"));
    }
    Ok((!parts.is_empty()).then(|| parts.join("/")))
}

/// Fails when more than `left` bytes are read.
struct LimitedReader<'a, R> {
    inner: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let too_long = || io::Error::other("an entry's name and attributes are longer than the limit of 1 MiB");
        self.left.set(self.left.get().checked_sub(count as u64).ok_or_else(too_long)?);
        Ok(count)
    }
}

struct ArchiveReader<'v> {
    visit: EntryVisitor<'v>,
    allowed: u64,
    bytes: u64,
    entries: usize,
}

impl ArchiveReader<'_> {
    fn visit_entry(&mut self, name: &[u8], size: u64, kind: ArchiveEntryKind<'_>) -> Result<()> {
        self.count(size.saturating_add(name.len() as u64))?;
        checked_path(name)?.map_or(Ok(()), |path| (self.visit)(ArchiveEntry { path, kind }))
    }

    /// Sizes are counted as declared, so that a bomb is refused before it is unpacked.
    fn count(&mut self, size: u64) -> Result<()> {
        self.entries += 1;
        self.bytes = self.bytes.saturating_add(size);
        if self.entries > MAX_ENTRIES {
            return Err(Error::input(format!("it has more than the limit of {MAX_ENTRIES} entries")));
        }
        if self.bytes > self.allowed {
            return Err(Error::input(format!(
                "it unpacks to more than 1 GiB and {LARGEST_RATIO} times its size, the limit"
            )));
        }
        Ok(())
    }

    fn tar(&mut self, input: impl Read) -> Result<()> {
        let left = Cell::new(LARGEST_HEADER);
        let mut archive = tar::Archive::new(LimitedReader { inner: decompressed(input)?, left: &left });
        for entry in archive.entries().map_err(|error| corrupt_archive(&error))? {
            let mut entry = entry.map_err(|error| corrupt_archive(&error))?;
            let (mut name, mut size) = (entry.path_bytes().into_owned(), entry.size());
            left.set(size.saturating_add(LARGEST_HEADER));
            let target = entry.link_name_bytes().unwrap_or_default().into_owned();
            let executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
            let mut expanded;
            let kind = match entry.header().entry_type() {
                tar::EntryType::Directory => ArchiveEntryKind::Folder,
                tar::EntryType::Regular if name.ends_with(b"/") => ArchiveEntryKind::Folder,
                tar::EntryType::Symlink => ArchiveEntryKind::Link(String::from_utf8_lossy(&target).into_owned()),
                tar::EntryType::Link => ArchiveEntryKind::HardLink(checked_path(&target)?.unwrap_or_default()),
                tar::EntryType::Regular | tar::EntryType::Continuous | tar::EntryType::GNUSparse => {
                    match sparse::Attributes::of(&mut entry).map_err(|error| corrupt_archive(&error))? {
                        Some(mut sparse) => {
                            (name, size) = (sparse.name.take().unwrap_or(name), sparse.size.max(size));
                            expanded = sparse.expand(&mut entry).map_err(|error| corrupt_archive(&error))?;
                            ArchiveEntryKind::File { content: &mut expanded, executable }
                        }
                        None => ArchiveEntryKind::File { content: &mut entry, executable },
                    }
                }
                // Devices, pipes and Git's comment header are of no use to a build.
                _ => {
                    self.count(size)?;
                    continue;
                }
            };
            self.visit_entry(&name, size, kind)?;
            // Skip the rest of this entry, so that its unused byte budget does not carry over to the next header.
            io::copy(&mut entry, &mut io::sink()).map_err(|error| corrupt_archive(&error))?;
            left.set(LARGEST_HEADER);
        }
        Ok(())
    }

    fn zip(&mut self, input: impl Read + Seek) -> Result<()> {
        let mut archive = zip::ZipArchive::new(BufReader::new(input)).map_err(|error| corrupt_archive(&error))?;
        let names: Vec<String> = (0..archive.len())
            .map(|index| Ok(archive.by_index_raw(index)?.name()?.replace('\\', "/")))
            .collect::<Result<_, ZipError>>()
            .map_err(|error| corrupt_archive(&error))?;
        let is_part =
            |name: &str| name.ends_with(".tar.zst") && (name.starts_with("pkg-") || name.starts_with("info-"));
        let is_conda = names.iter().all(|name| name == "metadata.json" || is_part(name));
        for (index, name) in names.iter().enumerate() {
            let entry = archive.by_index(index).map_err(|error| match error {
                ZipError::Io(_) | ZipError::InvalidArchive(_) => corrupt_archive(&error),
                _ => Error::input(format!("its entry `{name}` cannot be read: {error}"))
                    .help("a zip file may use Deflate, Deflate64, bzip2 or zstd, and no password"),
            })?;
            let (size, is_link) = (entry.size(), entry.is_symlink());
            let executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
            // Reading one extra byte triggers the checksum test, and a false size still cannot get past the limit.
            let mut content = entry.take(size.saturating_add(1));
            if is_conda {
                if is_part(name) {
                    self.tar(content)?;
                }
                continue;
            }
            let kind = if name.ends_with('/') {
                ArchiveEntryKind::Folder
            } else if is_link {
                ArchiveEntryKind::Link(
                    io::read_to_string(content.by_ref().take(LONGEST_LINK)).map_err(|error| corrupt_archive(&error))?,
                )
            } else {
                ArchiveEntryKind::File { content: &mut content, executable }
            };
            self.visit_entry(name.as_bytes(), size, kind)?;
            if content.limit() == 0 {
                return Err(Error::input(format!("the archive is damaged: `{name}` is larger than it says")));
            }
        }
        Ok(())
    }
}
