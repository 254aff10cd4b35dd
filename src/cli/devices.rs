//! Device images as text.

use std::collections::HashSet;

use abismith_abi::device::{DeviceCode, DeviceImage, State, kernel_name};
use indexmap::IndexMap;

/// A row is a run of images of one kind, which shows their order. With more runs than this, each kind gets one row.
const MAX_RUNS: usize = 12;
const MAX_KERNELS_SHOWN: usize = 3;

/// The first line goes after the file's name.
pub(super) fn summary(code: &DeviceCode<'_>) -> Vec<String> {
    let kind = |image: &DeviceImage<'_>| {
        let compression = image.compression.map(|compression| format!("+{compression}")).unwrap_or_default();
        let model = image.model.map(|model| model.to_string()).unwrap_or_default();
        [model, image.full_target(), format!("{}{compression}", image.format)]
    };
    let mut rows: Vec<Vec<&DeviceImage<'_>>> =
        code.images.chunk_by(|one, next| kind(one) == kind(next)).map(|run| run.iter().collect()).collect();
    let is_in_order = rows.len() <= MAX_RUNS;
    if !is_in_order {
        let mut kinds: IndexMap<_, Vec<_>> = IndexMap::new();
        code.images.iter().for_each(|image| kinds.entry(kind(image)).or_default().push(image));
        rows = kinds.into_values().collect();
    }
    let order = match code.images.first().map(|image| image.state) {
        Some(State::Registered) if code.images.len() == 1 => "",
        Some(State::Registered) if is_in_order => ", in the order of registration",
        Some(State::Registered) => ", by kind; --format json has their order",
        Some(State::Unlinked) => ", not linked",
        Some(State::Unregistered) | None => "",
    };
    let mut lines = vec![format!("{}{order}", counted(code.images.len(), "device image"))];
    let width = |column: usize| {
        rows.iter().map(|row| kind(row[0])[column].len()).max().unwrap_or(0).min(super::output::MAX_COLUMN_WIDTH)
    };
    let (model_width, target_width, format_width) = (width(0), width(1), width(2));
    for row in &rows {
        let [model, target, format] = kind(row[0]);
        let mut seen = HashSet::new();
        let kernels: Vec<_> = row.iter().flat_map(|image| &image.kernels).filter(|name| seen.insert(*name)).collect();
        let size = indicatif::BinaryBytes(row.iter().map(|image| image.size as u64).sum());
        let (images, count) = (counted(row.len(), "image"), counted(kernels.len(), "kernel"));
        let line =
            format!("{model:model_width$}  {target:target_width$}  {format:format_width$}  {images}, {size}, {count}");
        lines.push(format!("  {}", if model_width == 0 { line.trim_start() } else { &line }));
        lines.extend(names(&kernels));
    }
    if !code.unregistered_kernels.is_empty() {
        lines.push(format!(
            "  linked without -fsycl, so no image is registered for {}",
            counted(code.unregistered_kernels.len(), "kernel")
        ));
        lines.extend(names(&Vec::from_iter(&code.unregistered_kernels)));
    }
    lines
}

fn names(kernels: &[&String]) -> Vec<String> {
    const MAX_NAME_LENGTH: usize = 110;
    let name = |kernel: &&String| {
        let name = kernel_name(kernel);
        let cut = name.char_indices().nth(MAX_NAME_LENGTH).map(|(end, _)| format!("{}...", &name[..end]));
        format!("    {}", cut.unwrap_or(name))
    };
    let rest = kernels.len().saturating_sub(MAX_KERNELS_SHOWN);
    kernels.iter().take(MAX_KERNELS_SHOWN).map(name).chain((rest > 0).then(|| format!("    and {rest} more"))).collect()
}

fn counted(number: usize, noun: &str) -> String {
    match number {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{number} {noun}s"),
    }
}
