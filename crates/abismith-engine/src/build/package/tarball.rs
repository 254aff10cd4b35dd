//! Packs a tree so that the bytes depend on nothing but its names, contents, execute bits and hard links.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use abismith_common::Result;
use serde::{Deserialize, Serialize};

use crate::fetch::archive::ListedSize;
use crate::fetch::unpack::unpack_whole;
use crate::util::digest::{Hashed, Sha256};
use crate::util::files::{self, FileContent, FileMode, HardLinks, Node, Tree};

/// Higher levels take several times as long for a few percent.
const LEVEL: i32 = 10;
const READ_AT_ONCE: usize = 64 * 1024;

#[derive(Clone, Serialize, Deserialize)]
pub struct Packed {
    pub sha256: Sha256,
    pub size: u64,
    pub files: Vec<PackedFile>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PackedFile {
    File { path: String, sha256: Sha256, size: u64, executable: bool },
    Link { path: String, link: String },
}

impl PackedFile {
    /// Each file and link of a tree, as it is.
    pub fn list(tree: &Tree) -> Result<Vec<Self>> {
        let mut listing = Vec::new();
        for (path, node) in &tree.0 {
            match node {
                Node::Folder => {}
                Node::Link(link) => listing.push(Self::Link { path: path.clone(), link: link.clone() }),
                Node::File { content, executable } => {
                    let (reader, size) = content.open()?;
                    let sha256 = Sha256::of_copy(reader, io::sink())?;
                    listing.push(Self::File { path: path.clone(), sha256, size, executable: *executable });
                }
            }
        }
        Ok(listing)
    }

    pub fn path(&self) -> &str {
        match self {
            Self::File { path, .. } | Self::Link { path, .. } => path,
        }
    }
}

pub(super) fn listed_size(files: &[PackedFile]) -> ListedSize {
    let size = |file: &PackedFile| if let PackedFile::File { size, .. } = file { *size } else { 0 };
    ListedSize(files.iter().map(size).fold(0, u64::saturating_add))
}

/// `files` are those that its record or manifest lists.
pub fn unpack(tarball: &Path, files: &[PackedFile], root: &Path) -> Result<()> {
    unpack_whole(tarball, listed_size(files), root)
}

/// Names that `links` lists as hard links are stored as one file, if their contents are still the same.
pub fn pack(tree: &Tree, links: &HardLinks, destination: &Path) -> Result<Packed> {
    write_packed(destination, |file| {
        let mut encoder = zstd::Encoder::new(file, LEVEL)?;
        encoder.include_checksum(true)?;
        // zstd writes the same bytes with any number of workers from 1 up.
        encoder.multithread(std::thread::available_parallelism().map_or(1, |cores| cores.get().min(16) as u32))?;
        let listing = write_tar(tree, links, &mut encoder)?;
        encoder.finish().map(|_| listing)
    })
}

/// For Julia, which cannot unpack zstd, and whose tree hashes do not support hard links.
pub fn pack_gzip(tree: &Tree, destination: &Path) -> Result<Packed> {
    write_packed(destination, |file| {
        let mut encoder = flate2::write::GzEncoder::new(file, flate2::Compression::default());
        let listing = write_tar(tree, &HardLinks::default(), &mut encoder)?;
        encoder.finish().map(|_| listing)
    })
}

fn write_packed(
    destination: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<Vec<PackedFile>>,
) -> Result<Packed> {
    files::write_atomically(destination, |file| {
        let mut file = Hashed::new(file);
        let files = fill(&mut file)?;
        let (sha256, size) = file.finish();
        Ok(Packed { sha256, size, files })
    })
}

/// Empty folders are left out, as Julia's two tree hashers disagree on them.
fn write_tar(tree: &Tree, links: &HardLinks, to: impl Write) -> io::Result<Vec<PackedFile>> {
    let (mut archive, mut folders, mut listing) = (tar::Builder::new(to), BTreeSet::new(), Vec::new());
    let mut stored_names = HashMap::new();
    for (path, node) in tree.0.iter().filter(|(_, node)| !matches!(node, Node::Folder)) {
        for (slash, _) in path.match_indices('/').filter(|(slash, _)| folders.insert(&path[..*slash])) {
            archive.append_data(
                &mut header(tar::EntryType::Directory, FileMode::Executable, 0),
                &path[..=slash],
                io::empty(),
            )?;
        }
        if let (Some(group), &Node::File { ref content, executable }) = (links.0.get(path), node) {
            let (reader, size) = open_without_index_date(content)?;
            let sha256 = Sha256::of_copy(reader, io::sink())?;
            let stored_name = *stored_names.entry((group, sha256, executable)).or_insert(path);
            if stored_name != path {
                archive.append_link(
                    &mut header(tar::EntryType::Link, FileMode::from_execute_bit(executable), 0),
                    path,
                    stored_name,
                )?;
                listing.push(PackedFile::File { path: path.clone(), sha256, size, executable });
                continue;
            }
        }
        listing.extend(append(&mut archive, path.clone(), node)?);
    }
    archive.finish().map(|()| listing)
}

fn append(archive: &mut tar::Builder<impl Write>, path: String, node: &Node) -> io::Result<Option<PackedFile>> {
    Ok(match node {
        Node::Folder => None,
        Node::Link(link) => {
            let mut header = header(tar::EntryType::Symlink, FileMode::Executable, 0);
            archive.append_link(&mut header, &path, link)?;
            // The tar crate drops `./` and doubled slashes from a target that fits the header.
            let tidied = header.set_link_name(link).ok().and_then(|()| header.link_name_bytes());
            let link = tidied.map_or_else(|| link.clone(), |bytes| String::from_utf8_lossy(&bytes).into_owned());
            Some(PackedFile::Link { path, link })
        }
        Node::File { content, executable } => {
            let (reader, size) = open_without_index_date(content)?;
            let mut reader = Hashed::new(reader.take(size));
            let mut header = header(tar::EntryType::Regular, FileMode::from_execute_bit(*executable), size);
            archive.append_data(&mut header, &path, BufReader::with_capacity(READ_AT_ONCE, &mut reader))?;
            let (sha256, read) = reader.finish();
            if read != size {
                return Err(io::Error::other(format!("{path} has {read} bytes, and not the {size} that it claims")));
            }
            Some(PackedFile::File { path, sha256, size, executable: *executable })
        }
    })
}

/// Clears the date of a library archive's index. GNU ld writes the current time there for `--out-implib`, and has no
/// option to turn that off.
fn open_without_index_date(content: &FileContent) -> io::Result<(impl Read, u64)> {
    const INDEX_HEADER: &[u8] = b"!<arch>\n/               ";
    const NO_DATE: &[u8] = b"0           ";
    let (mut rest, size) = content.open()?;
    let mut start = Vec::new();
    rest.by_ref().take((INDEX_HEADER.len() + NO_DATE.len()) as u64).read_to_end(&mut start)?;
    if start.strip_prefix(INDEX_HEADER).is_some_and(|date| date.len() == NO_DATE.len()) {
        start = [INDEX_HEADER, NO_DATE].concat();
    }
    Ok((io::Cursor::new(start).chain(rest), size))
}

fn header(kind: tar::EntryType, mode: FileMode, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode.bits());
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}
