//! "Did you mean" advice for a mistyped word.

/// The candidate that `typed` is most likely a misspelling of.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let tolerance = typed.len().div_ceil(3);
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Offers the closest candidate, or else lists them all.
pub fn advice<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> String {
    const MAX_LISTED: usize = 24;
    let candidates: Vec<S> = candidates.into_iter().collect();
    let names: Vec<&str> = candidates.iter().map(AsRef::as_ref).collect();
    match closest(typed, names.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if names.is_empty() => "there is none to choose from".to_owned(),
        None if names.len() > MAX_LISTED => format!("expected one of: {}, ...", names[..MAX_LISTED].join(", ")),
        None => format!("expected one of: {}", names.join(", ")),
    }
}
