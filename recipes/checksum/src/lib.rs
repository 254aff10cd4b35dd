//! CRC-32 for C callers.

/// # Safety
///
/// `data` must point at `size` bytes, unless `size` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn checksum_crc32(previous: u32, data: *const u8, size: usize) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(previous);
    if size > 0 {
        // SAFETY: the caller promises this.
        hasher.update(unsafe { std::slice::from_raw_parts(data, size) });
    }
    hasher.finalize()
}
