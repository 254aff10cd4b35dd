//! Reads which symbols a `.def` file exports.

const STATEMENTS: [&str; 10] =
    ["NAME", "LIBRARY", "DESCRIPTION", "STACKSIZE", "HEAPSIZE", "VERSION", "SECTIONS", "SEGMENTS", "IMPORTS", "STUB"];

pub(super) fn exported_symbols(text: &str) -> Vec<String> {
    let (mut symbols, mut is_in_exports) = (Vec::new(), false);
    for line in text.lines().map(|line| line.split(';').next().unwrap_or_default().trim()) {
        let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        is_in_exports = first == "EXPORTS" || is_in_exports && !STATEMENTS.contains(&first);
        let entry = if first == "EXPORTS" { rest } else { line };
        symbols.extend(exported_symbol(entry).filter(|_| is_in_exports).map(str::to_owned));
    }
    symbols
}

/// The symbol behind an entry such as `open = open_v2 @3`, or `None` if it forwards to another DLL.
pub(super) fn exported_symbol(entry: &str) -> Option<&str> {
    // What follows `==` is only the name in the DLL's table.
    let entry = entry.split("==").next()?;
    let internal = entry.split_once('=').map_or(entry, |(_, internal)| internal).trim_start();
    let name = internal.split(|c: char| c.is_whitespace() || c == ',').next()?.trim_matches('"');
    Some(name).filter(|name| !name.is_empty() && !name.contains('.'))
}
