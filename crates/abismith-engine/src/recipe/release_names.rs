//! How the names of archives and tags spell a release: reading one, and respelling it for another version.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::fetch::archive;
use crate::util::names::Version;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is well formed")
}

/// The package name and version in the name of a file or a folder.
pub struct ReleaseName {
    pub name: Option<String>,
    pub version: Option<Version>,
}

/// An archive's format, and words for what kind of download it is.
static ENDINGS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)(?:[._-](?:src|sources?|release|stable|final|dist|orig))*(?:\.(?:tar|t?gz|t?bz2?|t?xz|t?lz|lzma|t?zst|zip|z))*$",
    )
});
/// Debian's `NAME_VERSION.orig.tar.gz`, perhaps with a component after `orig`.
static DEBIAN: LazyLock<Regex> = LazyLock::new(|| regex(r"^([a-z0-9][a-z0-9.+-]+)_(\d[^_]*)\.orig(?:-[\w-]+)?\.tar"));
/// What Debian adds to a version when it repacks the source.
static REPACKED: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)[+~.-](?:dfsg|ds|repack(?:ed)?|debian|deb|nmu)(?:[.-]?\d+)*(?<end>$|[+~.-])"));
/// Numbers with one kind of separator, then perhaps a letter, a patch level or a pre-release.
static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix) ^ (?<numbers> \d+(?:\.\d+)+ (?:[-_]\d+(?:\.\d+)*\b)? | \d+(?:_\d+)+ | \d+(?:-\d+)+ | \d+ )
          (?<suffix> [-._~]? (?:alpha|beta|pre|rc|dev|post|patch|pl|[abp]\d) \d* (?:[-._]\d+)* | z?[a-z]\d* )?
          (?<rest> $ | [-._+~].* )",
    )
});
/// Where a version may start: at the front, after a separator, or straight after a name if it has a dot.
static START: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)(?:^|[-_.\ ])(?:v\.?|ver\.?|version|rel|r)?(?<apart>\d)|[a-z](?<joined>\d)\d*\.\d"));

impl ReleaseName {
    /// From the last part of a path or an address, such as `zlib-1.3.1.tar.gz`, `boost_1_83_0.zip` or `v1.3.1.zip`.
    pub fn named_by(address: &str) -> Self {
        let address = address.split('#').next().unwrap_or_default();
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        // SourceForge's addresses end with a word of their own, and a download script takes the file as a parameter.
        let parameter = query.split(['&', '=', ';']).find(|value| archive::has_archive_extension(value));
        let file = parameter.unwrap_or(path.trim_end_matches("/download")).rsplit('/').next().unwrap_or_default();
        let file = percent_encoding::percent_decode_str(file).decode_utf8_lossy();
        if let Some(found) = DEBIAN.captures(&file) {
            return Self { name: Some(found[1].to_owned()), version: upstream_version(&found[2]) };
        }
        let stem = ENDINGS.replace(&file, "");
        let guesses = START.captures_iter(&stem).filter_map(|start| NameGuess::at(&stem, &start));
        // Among equally good guesses the first wins, as what follows a version is more often a platform than a name.
        match guesses.min_by_key(|guess| guess.penalty) {
            Some(NameGuess { name, version, .. }) => {
                let name = ENDINGS.replace(name, "");
                let is_word = |word| name.eq_ignore_ascii_case(word);
                let is_name = !["", "release", "rel", "version", "tag", "stable"].into_iter().any(is_word);
                Self { name: is_name.then(|| name.into_owned()), version: Some(version) }
            }
            None => Self { name: Some(stem.into_owned()), version: None },
        }
    }
}

/// One way to split a name.
struct NameGuess<'a> {
    name: &'a str,
    version: Version,
    /// A lower value means a more likely guess.
    penalty: (bool, bool, bool),
}

impl<'a> NameGuess<'a> {
    fn at(stem: &'a str, start: &Captures<'_>) -> Option<Self> {
        let digit = start.name("apart").or(start.name("joined"))?.start();
        let is_joined = start.name("joined").is_some();
        let name = &stem[..if is_joined { digit } else { start.get_match().start() }];
        let found = VERSION.captures(&stem[digit..])?;
        let (numbers, has_rest) = (&found["numbers"], !found["rest"].is_empty());
        let is_one_number = numbers.bytes().all(|byte| byte.is_ascii_digit());
        // Such as the 64 of `tool-x86_64-linux`, or the 3 of `zlib-1.2.3`.
        let is_inside_another = name.ends_with(|c: char| c.is_ascii_digit()) && stem[name.len()..].starts_with('.');
        if is_one_number && has_rest || is_inside_another {
            return None;
        }
        let numbers = if numbers.contains('.') { numbers.replace('_', ".") } else { numbers.replace(['_', '-'], ".") };
        let suffix = found.name("suffix").map_or("", |suffix| suffix.as_str()).replace(['_', '~'], "-");
        let version = format!("{numbers}{suffix}").parse().ok()?;
        Some(Self { name, version, penalty: (is_one_number, !found["numbers"].contains('.'), is_joined) })
    }
}

/// Converts a Debian version to upstream's. Only `~` and `+`, which a `Version` cannot contain, are replaced.
fn upstream_version(debian: &str) -> Option<Version> {
    let mut version = debian.rsplit("really").next()?.trim_start_matches(['.', '-', '+', '~']).to_owned();
    while REPACKED.is_match(&version) {
        version = REPACKED.replace(&version, "$end").into_owned();
    }
    version.trim_end_matches(['~', '+']).replace(['~', '+'], "-").replace("--", "-").parse().ok()
}

/// `text` with each spelling of `old` replaced by the same spelling of `new`, if it has one.
pub(super) fn respell(text: &str, old: &Version, new: &Version) -> Option<String> {
    // Bare digits, as in `7z2301`, often mean something else, so they are replaced only if there is no clearer
    // spelling.
    respell_with(&[".", "_", "-"], text, old, new).or_else(|| respell_with(&[""], text, old, new))
}

/// `separators` are the strings that may stand between a version's numbers.
fn respell_with(separators: &[&str], text: &str, old: &Version, new: &Version) -> Option<String> {
    let mut spellings = vec![(old.to_string(), new.to_string())];
    let (old, new) = (VersionParts::of(old), VersionParts::of(new));
    for separator in separators.iter().filter(|_| !old.numbers.contains(&"") && !new.numbers.contains(&"")) {
        let marks = [old.mark, "", "-", "_", ".", "~"].into_iter().take(if old.suffix.is_empty() { 1 } else { 6 });
        for mark in marks {
            let new_mark = if new.mark.is_empty() || mark == old.mark { new.mark } else { mark };
            spellings.push((old.spelled(separator, mark), new.spelled(separator, new_mark)));
        }
    }
    let whole_count = spellings.len();
    // Downloads are often sorted into folders such as `2.44/` or `v1/`.
    for length in (1..old.numbers.len().min(new.numbers.len() + 1)).rev() {
        for start in ["/", "/v"] {
            let folder = |parts: &VersionParts<'_>| format!("{start}{}/", parts.numbers[..length].join("."));
            spellings.push((folder(&old), folder(&new)));
        }
    }

    let (mut result, mut position, mut has_version) = (String::new(), 0, false);
    while let Some(next) = text[position..].chars().next() {
        let (before, rest) = text.split_at(position);
        let fits = |(from, _): &(String, String)| {
            rest.strip_prefix(from).is_some_and(|after| from.starts_with('/') || stands_alone(before, from, after))
        };
        match spellings.iter().position(fits) {
            Some(index) => {
                let (from, to) = &spellings[index];
                // A folder's last slash may start the next one.
                let kept = usize::from(from.ends_with('/'));
                result += &to[..to.len() - kept];
                position += from.len() - kept;
                has_version |= index < whole_count;
            }
            None => {
                result.push(next);
                position += next.len_utf8();
            }
        }
    }
    has_version.then_some(result)
}

/// Whether `spelling` is a whole version here, and neither part of a longer number nor the digit of a name such as `lz4`.
fn stands_alone(before: &str, spelling: &str, after: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let continues_before = before.strip_suffix('.').unwrap_or(before).ends_with(is_digit);
    let continues_after = after.strip_prefix('.').unwrap_or(after).starts_with(is_digit);
    let follows_a_name = before.trim_end_matches(['v', 'V', 'r']).ends_with(char::is_alphabetic);
    let is_part_of_a_name = follows_a_name && spelling.len() < 3;
    let is_part_of_a_word = is_part_of_a_name || before.ends_with('%') || before.ends_with("x86_") && spelling == "64";
    !(continues_before || continues_after || is_part_of_a_word)
}

/// A version's leading numbers, its suffix, and the punctuation (`mark`) between them.
struct VersionParts<'a> {
    numbers: Vec<&'a str>,
    mark: &'a str,
    suffix: &'a str,
}

impl<'a> VersionParts<'a> {
    fn of(version: &'a str) -> Self {
        let end = version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
        let numbers = version[..end].trim_end_matches('.');
        let suffix = version[numbers.len()..].trim_start_matches(['.', '-', '_']);
        Self {
            numbers: numbers.split('.').collect(),
            mark: &version[numbers.len()..version.len() - suffix.len()],
            suffix,
        }
    }

    fn spelled(&self, separator: &str, mark: &str) -> String {
        format!("{}{mark}{}", self.numbers.join(separator), self.suffix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_gives_what_it_has() {
        for (file, name, version) in [
            ("expat_2.5.0.orig.tar.gz", "expat", "2.5.0"),
            ("level-zero-v1.8.12.tgz", "level-zero", "1.8.12"),
            ("pcre2-10.42.tar.bz2", "pcre2", "10.42"),
            ("openssl-1.1.1w.tar.gz", "openssl", "1.1.1w"),
            ("openssh-9.8p1.tar.gz", "openssh", "9.8p1"),
            ("v1.9.4.zip", "", "1.9.4"),
            ("release-1.12.1.tar.gz", "", "1.12.1"),
            ("lz4", "lz4", ""),
            ("boost_1_83_0.tar.bz2", "boost", "1.83.0"),
            ("icu4c-74_2-src.tgz", "icu4c", "74.2"),
            ("llvm-project-18.1.0rc2.src.tar.xz", "llvm-project", "18.1.0rc2"),
            ("tool-2.0.0-rc1.tar.lzma", "tool", "2.0.0-rc1"),
            ("v3.0.0-beta.2.tar.gz", "", "3.0.0-beta.2"),
            ("pool/main/z/zlib/zlib_1.2.13.dfsg.orig.tar.bz2", "zlib", "1.2.13"),
            ("libzstd_1.5.4+dfsg2.orig.tar.xz", "libzstd", "1.5.4"),
            ("fmtlib_9.1.0%2Bds1.orig.tar.xz", "fmtlib", "9.1.0"),
            ("tool_2.0~rc1+dfsg.orig.tar.xz", "tool", "2.0-rc1"),
            ("tool_3.0+really2.9.orig.tar.xz", "tool", "2.9"),
            ("ImageMagick-7.1.1-29.tar.xz", "ImageMagick", "7.1.1-29"),
            ("tcl8.6.13-src.tar.gz", "tcl", "8.6.13"),
            ("tzdata-2024a.tar.gz", "tzdata", "2024a"),
            ("font-adobe-100dpi-1.0.4.tar.xz", "font-adobe-100dpi", "1.0.4"),
            ("tool-1.2.3-linux-x86_64.tar.gz", "tool", "1.2.3"),
            ("https://example.org/get.php?f=one-1.0.tar.gz&mirror=2", "one", "1.0"),
            ("https://example.org/files/one-1.0.tar.gz/download?from=2.0", "one", "1.0"),
        ] {
            let found = ReleaseName::named_by(file);
            assert_eq!((found.name.as_deref().unwrap_or(""), found.version.as_deref().unwrap_or("")), (name, version));
        }
    }

    #[test]
    fn each_spelling_of_a_version_is_replaced_and_nothing_else() {
        for (old, new, before, after) in [
            ("1.83.0", "1.84.0", "/release/1.83.0/boost_1_83_0.zip", "/release/1.84.0/boost_1_84_0.zip"),
            ("74.2", "75.1", "/release-74-2/icu4c-74_2-src.tgz", "/release-75-1/icu4c-75_1-src.tgz"),
            ("2.78.4", "2.80.0", "/glib/2.78/glib-2.78.4.tar.xz", "/glib/2.80/glib-2.80.0.tar.xz"),
            ("1.2", "1.3", "/lib11.2/1.2.7/x-1.2.zip", "/lib11.2/1.2.7/x-1.3.zip"),
            ("4", "5", "/lz4/lz4-4.zip", "/lz4/lz4-5.zip"),
            ("2.0-rc1", "2.0", "/x_2.0~rc1.orig.tar.gz", "/x_2.0.orig.tar.gz"),
            ("1.1.1v", "1.1.1w", "/OpenSSL_1_1_1v.zip", "/OpenSSL_1_1_1w.zip"),
            ("23.01", "24.05", "/7z2301-src.zip", "/7z2405-src.zip"),
            ("6.4", "6.5", "/x-6.4-win64-x86_64.zip", "/x-6.5-win64-x86_64.zip"),
            ("2.0", "2.1", "/my%20x/x-20.zip", "/my%20x/x-21.zip"),
            ("r26", "r27", "/x-r26.zip", "/x-r27.zip"),
            ("1.2.3", "1.2.4", "/1.2/latest.zip", ""),
        ] {
            let found = respell(before, &old.parse().unwrap(), &new.parse().unwrap());
            assert_eq!(found.unwrap_or_default(), after);
        }
    }
}
