//! A DLL with no code, whose one export is another DLL's. It is written here because a test may have no compiler.

/// The headers take the file's first page, and its one section the second. Offsets are therefore addresses too.
const PAGE: u32 = 0x1000;
const PE_HEADER: u32 = 0x40;
const OPTIONAL_HEADER: u32 = PE_HEADER + 24;
const SECTION_HEADER: u32 = OPTIONAL_HEADER + 240;
/// The export directory starts the section. Three tables of one entry and three strings follow it.
const ADDRESSES: u32 = PAGE + 40;
const NAMES: u32 = ADDRESSES + 4;
const ORDINALS: u32 = NAMES + 4;
const STRINGS: [u32; 3] = [PAGE + 0x100, PAGE + 0x200, PAGE + 0x300];

/// An x86_64 DLL. `target` is spelt `DLL.FUNCTION`.
pub(super) fn forwarder(file_name: &str, export: &str, target: &str) -> Vec<u8> {
    let mut image = vec![0; 2 * PAGE as usize];
    let mut put = |offset: u32, bytes: &[u8]| image[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    let texts = [(0, "MZ"), (PE_HEADER, "PE"), (SECTION_HEADER, ".edata")];
    for (offset, text) in texts.into_iter().chain(STRINGS.into_iter().zip([file_name, export, target])) {
        put(offset, text.as_bytes());
    }
    for (offset, words) in [
        (0x3c, &[PE_HEADER][..]),
        // x86_64 with one section; then the optional header's size, and the flags of a DLL.
        (PE_HEADER + 4, &[0x0001_8664, 0, 0, 0, 0x2022_00f0]),
        (OPTIONAL_HEADER, &[0x20b]),
        // The base address, both alignments, versions of Windows, sizes, and a console program that may be moved.
        (OPTIONAL_HEADER + 24, &[0x8000_0000, 1, PAGE, PAGE, 6, 0, 6, 0, 2 * PAGE, PAGE, 0, 0x0160_0003]),
        // Of the 16 directories, only that of exports is used.
        (OPTIONAL_HEADER + 108, &[16, PAGE, PAGE]),
        (SECTION_HEADER + 8, &[PAGE, PAGE, PAGE, PAGE, 0, 0, 0, 0x4000_0040]),
        (PAGE + 12, &[STRINGS[0], 1, 1, 1, ADDRESSES, NAMES, ORDINALS]),
        // An address inside the export directory is that of a forwarder's string.
        (ADDRESSES, &[STRINGS[2], STRINGS[1]]),
    ] {
        put(offset, &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())));
    }
    image
}
