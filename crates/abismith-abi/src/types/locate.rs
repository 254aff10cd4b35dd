//! Finds the debug information of a binary, in itself or in a separate file. Nothing is fetched.

use std::path::{Component, Path, PathBuf};

use super::codeview::{CodeView, PdbFile};
use super::debug_info::DebugInfo;
use super::dwarf::DwarfReader;
use super::model::TypeReader;
use super::names::base_name;
use crate::binary::{Binary, BinaryFormat, BinaryKind, Contents, DebugContainer, FileStore, ParseResult, format_error};

/// A folder of debug files may be given itself, or as the root of a system or a package that has one.
const DEBUG_FOLDERS: [&str; 3] = ["", "usr/lib/debug", "lib/debug"];

type PathResolver<'a> = Box<dyn Fn(&Path) -> Option<PathBuf> + 'a>;
type FoundReader<'a> = ParseResult<Option<Box<dyn TypeReader + 'a>>>;

pub struct DebugSearch<'a> {
    store: &'a FileStore,
    folders: Vec<PathBuf>,
    resolve: PathResolver<'a>,
}

impl<'a> DebugSearch<'a> {
    /// `resolve` gives the place on this machine of a path, or `None` for one that must not be read.
    pub fn new(store: &'a FileStore, roots: &[PathBuf], resolve: impl Fn(&Path) -> Option<PathBuf> + 'a) -> Self {
        let folders = roots.iter().flat_map(|root| DEBUG_FOLDERS.map(|inner| root.join(inner)));
        let folders = folders.filter(|folder| resolve(folder).is_some_and(|place| place.is_dir())).collect();
        Self { store, folders, resolve: Box::new(resolve) }
    }

    /// The types of `binary`, which is the file at `path` or a member of it. `None` if there are none to be found.
    pub fn open(&self, path: &Path, binary: &Binary<'a>) -> ParseResult<Option<DebugInfo<'a>>> {
        if binary.kind == BinaryKind::Import {
            return self.behind_import_library(path, binary);
        }
        let Some(container) = DebugContainer::open(self.store, binary.data) else { return Ok(None) };
        // CodeView comes first, as MinGW's start-up files add DWARF to a file whose own code has none.
        let mut reader = match binary.format {
            BinaryFormat::Coff if binary.is_linked() => self.in_pdb(path, &container, binary)?,
            BinaryFormat::Coff => CodeView::of_object(self.store, &container, binary)?.map(boxed),
            _ => None,
        };
        if reader.is_none() {
            reader = self.dwarf_in(path, &container)?;
        }
        if reader.is_none() && binary.is_linked() {
            reader = match binary.format {
                BinaryFormat::MachO => self.in_dsym(path, &container)?,
                _ => self.in_debug_file(path, &container)?,
            };
        }
        Ok(reader.map(|reader| DebugInfo::new(reader, Some(container), binary.format)))
    }

    /// The bytes of each of these files that exists.
    fn existing(&self, paths: Vec<PathBuf>) -> impl Iterator<Item = (PathBuf, &'a [u8])> {
        paths.into_iter().filter_map(|path| {
            let data = self.store.map(&(self.resolve)(&path).filter(|place| place.is_file())?).ok()?;
            Some((path, data))
        })
    }

    /// The path as it was given, and after its symbolic links.
    fn spellings(&self, path: &Path) -> Vec<PathBuf> {
        let real = (self.resolve)(path).and_then(|place| fs_err::canonicalize(place).ok());
        [path.to_owned()].into_iter().chain(real.filter(|real| real != path)).collect()
    }

    /// The places of a file `name` that belongs to the binary at `path`: beside it, or under a folder of debug files
    /// that repeats some of the binary's own folders.
    fn places(&self, path: &Path, name: &Path) -> Vec<PathBuf> {
        let spellings = self.spellings(path);
        let beside: Vec<&Path> = spellings.iter().filter_map(|path| path.parent()).collect();
        let parts = beside.last().into_iter().flat_map(|folder| folder.components());
        let parts: Vec<_> = parts.filter(|part| matches!(part, Component::Normal(_))).collect();
        let endings =
            (0..=parts.len()).map(|start| PathBuf::from_iter(&parts[start..])).chain(["lib", "bin"].map(PathBuf::from));
        let elsewhere = endings.flat_map(|ending| self.folders.iter().map(move |folder| folder.join(&ending)));
        let folders = beside.iter().map(|folder| folder.to_path_buf()).chain(elsewhere);
        folders.flat_map(|folder| [folder.join(name), folder.join(".debug").join(name)]).collect()
    }

    fn by_build_id(&self, id: &[u8]) -> Vec<PathBuf> {
        let digits: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
        let Some((start, rest)) = digits.split_at_checked(2) else { return Vec::new() };
        self.folders.iter().map(|folder| folder.join(format!(".build-id/{start}/{rest}.debug"))).collect()
    }

    fn dwarf_in(&self, path: &Path, container: &DebugContainer<'a>) -> FoundReader<'a> {
        if !container.has(".debug_info") {
            return Ok(None);
        }
        let supplement = container.supplement().map(|(name, id)| {
            let inside = name.split_once("/debug/").map_or(name, |(_, inside)| inside).trim_start_matches('/');
            let mut places = Vec::from_iter(self.spellings(path).iter().map(|path| path.with_file_name(name)));
            places.extend(self.folders.iter().map(|folder| folder.join(inside)).chain(self.by_build_id(id)));
            places.extend(self.places(path, base_name(name).as_ref()));
            let mut files = self.existing(places).filter_map(|(_, data)| DebugContainer::open(self.store, data));
            let found = files.find(|file| file.supplement_id().as_deref() == Some(id));
            found.ok_or_else(|| format_error(format!("a part of it is in {name}, which is not found")))
        });
        Ok(DwarfReader::new(self.store, container, supplement.transpose()?.as_ref())?.map(boxed))
    }

    /// A debug file of another build would give wrong types, so each must prove that it belongs to the binary.
    fn in_debug_file(&self, path: &Path, container: &DebugContainer<'a>) -> FoundReader<'a> {
        let (id, link) = (container.build_id(), container.debug_link());
        let mut places = id.as_deref().map(|id| self.by_build_id(id)).unwrap_or_default();
        places.extend(link.into_iter().flat_map(|(name, _)| self.places(path, base_name(name).as_ref())));
        for (place, data) in self.existing(places) {
            let checksum_agrees = || {
                let mut crc = flate2::Crc::new();
                crc.update(data);
                link.is_some_and(|(_, checksum)| checksum == crc.sum())
            };
            let file = DebugContainer::open(self.store, data).filter(|file| file.has(".debug_info"));
            if let Some(file) = file.filter(|file| id.is_some() && file.build_id() == id || checksum_agrees()) {
                return self.dwarf_in(&place, &file);
            }
        }
        Ok(None)
    }

    fn in_dsym(&self, path: &Path, container: &DebugContainer<'a>) -> FoundReader<'a> {
        let (id, spellings) = (container.build_id(), self.spellings(path));
        let names = spellings.iter().filter_map(|path| path.file_name()?.to_str());
        let places =
            names.flat_map(|name| self.places(path, format!("{name}.dSYM/Contents/Resources/DWARF/{name}").as_ref()));
        let mut slices =
            self.existing(places.collect()).flat_map(|(_, data)| DebugContainer::open_slices(self.store, data));
        slices
            .find(|slice| id.is_some() && slice.build_id() == id)
            .map_or(Ok(None), |slice| self.dwarf_in(path, &slice))
    }

    fn in_pdb(&self, path: &Path, container: &DebugContainer<'a>, binary: &Binary<'a>) -> FoundReader<'a> {
        let Some((recorded, guid, age)) = container.pdb().filter(|(path, ..)| !path.is_empty()) else {
            return Ok(None);
        };
        let name = base_name(recorded);
        // A symbol store has a folder for each build, named by the GUID's digits and the age.
        let digits =
            [3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15].map(|at| format!("{:02X}", guid[at])).concat();
        let mut places = self.places(path, name.as_ref());
        places.extend(self.folders.iter().map(|folder| folder.join(format!("{name}/{digits}{age:X}/{name}"))));
        places.extend([path.with_extension("pdb"), recorded.into()]);
        let mut damage = Ok(None);
        for (_, data) in self.existing(places) {
            match PdbFile::open(data) {
                Ok(file) if file.guid == guid => return Ok(file.read(self.store, binary)?.map(boxed)),
                Ok(_) => {}
                Err(error) => damage = Err(error),
            }
        }
        damage
    }

    /// An import library has no types, but its DLL may be at hand.
    fn behind_import_library(&self, path: &Path, member: &Binary<'a>) -> ParseResult<Option<DebugInfo<'a>>> {
        let Some(name) = member.soname.map(base_name) else { return Ok(None) };
        let mut places = vec![path.with_file_name(name), path.with_file_name("../bin").join(name)];
        places.extend(self.folders.iter().map(|folder| folder.join(name)));
        for (place, data) in self.existing(places) {
            if let Ok(Some(Contents::Binary(dll))) = self.store.parse(&place, data)
                && dll.is_linked()
                && dll.target.mixes_with(&member.target)
            {
                return self.open(&place, &dll);
            }
        }
        Ok(None)
    }
}

fn boxed<'a>(reader: impl TypeReader + 'a) -> Box<dyn TypeReader + 'a> {
    Box::new(reader)
}
