//! The whole page. It loads no other resource, and needs its script only to filter and sort.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::details::{BuildDetails, DetailLimits};
use super::grid::Grid;
use super::logs::Logs;
use super::results::{ReportedStatus, Results};
use super::text::{self, Plain};
use crate::util::digest::Sha256;

pub fn page(title: &str, results: &Results, logs: &Logs) -> String {
    let entries: Vec<_> =
        results.builds().zip(&logs.of_builds).map(|(build, logs)| BuildDetails { build, logs }).collect();
    let (grid, limits) = (Grid::new(&entries), DetailLimits::for_builds(&entries));
    let content = html! {
        header {
            h1 { (Plain(title)) }
            p { (grid.extent()) ": " (totals(results)) }
            @if logs.left_out > 0 { p.aside { "There was no room for " (text::counted(logs.left_out, "log")) ". Those of failed builds come first." } }
            form hidden autocomplete="off" {
                input #name type="search" placeholder="Recipe" aria-label="Recipe";
                select #mark aria-label="Filter" { (grid.filters()) }
                select #order aria-label="Order" {
                    option value="" { "Problems first" }
                    option value="name" { "By name" }
                    option value="seconds" { "Slowest first" }
                    option value="size" { "Largest first" }
                }
                output #shown {}
            }
        }
        main tabindex="0" { (grid.table()) }
        @for details in entries.iter().filter_map(|entry| entry.details(&limits)) { (details) }
    };
    // The content cannot contain its own hash, so a script in it would not run even if escaping failed.
    let nonce = Sha256::of_bytes(content.0.as_bytes());
    let policy = format!("default-src 'none'; base-uri 'none'; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="generator" content="abismith";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (Plain(title)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { (content) script nonce=(nonce) { (PreEscaped(include_str!("page.js"))) } }
        }
    };
    page.into_string()
}

fn totals(results: &Results) -> Markup {
    let count = |status| text::number(results.builds().filter(|build| build.status == status).count());
    let seconds = results.builds().filter_map(|build| build.seconds).reduce(|sum, seconds| sum + seconds);
    let size = results.builds().filter_map(|build| build.size).reduce(u64::saturating_add);
    let sums: Vec<String> = [seconds.map(text::duration), size.map(text::size)].into_iter().flatten().collect();
    html! {
        (count(ReportedStatus::Failed)) " failed, " (count(ReportedStatus::Built)) " built, " (count(ReportedStatus::Cached)) " cached."
        @if !sums.is_empty() { " In all " (sums.join(" and ")) "." }
    }
}
