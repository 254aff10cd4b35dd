//! What the names of types and of their files show.

use std::sync::LazyLock;

use regex::Regex;

const SOURCE_EXTENSIONS: [&str; 9] = ["c", "cc", "cpp", "cxx", "c++", "cp", "m", "mm", "cu"];

/// The parts of a qualified name, without their template arguments.
pub(super) fn scopes(name: &str) -> Vec<&str> {
    let (mut parts, mut depth, mut start, mut end) = (Vec::new(), 0_usize, 0, None);
    for (at, byte) in name.bytes().enumerate() {
        match byte {
            b'<' | b'(' => {
                end = end.or((depth == 0 && at > start).then_some(at));
                depth += 1;
            }
            b'>' | b')' => depth = depth.saturating_sub(1),
            b':' if depth == 0 && at >= start && name[at..].starts_with("::") => {
                parts.push(&name[start..end.take().unwrap_or(at)]);
                start = at + 2;
            }
            _ => {}
        }
    }
    parts.push(&name[start..end.unwrap_or(name.len())]);
    parts
}

/// The arguments of a name's first template.
pub(super) fn template_arguments(name: &str) -> Vec<&str> {
    let list = name.split_once('<').and_then(|(_, rest)| rest.trim_end().strip_suffix('>')).unwrap_or_default();
    let mut depth = 0_isize;
    let separates = |letter| {
        depth += isize::from(matches!(letter, '<' | '(')) - isize::from(matches!(letter, '>' | ')'));
        letter == ',' && depth == 0
    };
    list.split(separates).map(str::trim).collect()
}

pub(super) fn identifier(name: &str) -> &str {
    scopes(name).pop().unwrap_or(name)
}

/// A form of a name that is the same for GCC, Clang and MSVC, which spell template arguments differently.
pub(super) fn normalized(name: &str) -> String {
    const SPELLINGS: [(&str, &str); 10] = [
        ("long long unsigned int", "unsigned long long"),
        ("long unsigned int", "unsigned long"),
        ("short unsigned int", "unsigned short"),
        ("long long int", "long long"),
        ("long int", "long"),
        ("short int", "short"),
        ("__int64", "long long"),
        ("const", ""),
        ("enum ", ""),
        (" ", ""),
    ];
    let Some((head, arguments)) = name.split_once('<') else { return name.to_owned() };
    let arguments = SPELLINGS.iter().fold(arguments.to_owned(), |text, (from, to)| text.replace(from, to));
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\b(\d+)[UL]+\b").expect("it is well formed"));
    format!("{head}<{}", NUMBER.replace_all(&arguments, "$1"))
}

/// The build of the C++ standard library that a type's inline namespace shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum StandardFlavour {
    Plain,
    NewStrings,
    DebugMode,
    Libcxx,
}

/// `None` for a type that is not the standard library's.
pub(super) fn standard_flavour(name: &str) -> Option<StandardFlavour> {
    if !["std::", "__gnu_cxx::", "__gnu_debug::"].iter().any(|start| name.starts_with(start)) {
        return None;
    }
    let marked = scopes(name).into_iter().find_map(|scope| match scope {
        "__cxx11" => Some(StandardFlavour::NewStrings),
        "__debug" | "__cxx1998" | "__gnu_debug" => Some(StandardFlavour::DebugMode),
        "__1" | "__2" | "__ndk1" => Some(StandardFlavour::Libcxx),
        _ => None,
    });
    Some(marked.unwrap_or(StandardFlavour::Plain))
}

/// Whether a member only holds room for later use.
pub(super) fn is_reserved(member: &str) -> bool {
    let lower = member.to_ascii_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    // `pad_left` is a real member, and `__pad1` is not.
    let is_padding =
        ["pad", "padding", "spare", "rsvd", "resv", "rfu", "filler", "dummy", "future"].iter().any(|word| {
            words.last() == Some(word) && (words.len() == 1 || !word.starts_with("pad") || member.starts_with('_'))
        });
    is_padding || ["reserved", "unused"].iter().any(|word| lower.contains(word))
}

/// Whether an enumerator only counts the others, so that it grows when one is added.
pub(super) fn is_count(enumerator: &str) -> bool {
    let mut words = String::new();
    for (letter, before) in enumerator.chars().zip(std::iter::once('_').chain(enumerator.chars())) {
        words.extend((letter.is_uppercase() && before.is_lowercase()).then_some('_'));
        words.push(letter.to_ascii_lowercase());
    }
    let is_number_of = |word: &str| word.starts_with('n') && word.ends_with('s');
    words.split('_').any(|word| {
        ["max", "count", "last", "end", "num", "n", "nb", "total", "sentinel"].contains(&word) || is_number_of(word)
    })
}

pub(super) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(super) fn is_source_file(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, end)| SOURCE_EXTENSIONS.iter().any(|it| end.eq_ignore_ascii_case(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn template_arguments_are_no_scopes() {
        assert_eq!(scopes("a::b<c::d, e<f::g> >::h<int (*)(i::j)>"), ["a", "b", "h"]);
        assert_eq!(scopes("(anonymous namespace)::a"), ["(anonymous namespace)", "a"]);
        assert_eq!(scopes(":::é>"), ["", ":é>"]);
    }

    #[test]
    fn compilers_agree_on_a_normalized_name() {
        let spellings = ["box<long long unsigned int, const char*>", "box<unsigned __int64,char const *>"];
        assert_eq!(normalized(spellings[0]), normalized(spellings[1]));
        assert_eq!(normalized("box<long, 3UL>"), normalized("box<long int, 3>"));
        assert_ne!(normalized("box<int>"), normalized("box<long int>"));
    }

    #[test]
    fn only_whole_words_mark_padding_and_counts() {
        assert!(
            is_reserved("__pad1") && is_reserved("dwReserved") && !is_reserved("keypad") && !is_reserved("pad_left")
        );
        assert!(is_count("COLOUR_MAX") && is_count("kNumColours") && !is_count("MODE_APPEND"));
    }
}
