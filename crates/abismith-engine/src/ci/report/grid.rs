//! The table of recipes by platforms, and what it can be filtered by.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use abismith_abi::diagnose::Severity;
use abismith_platform::Platform;
use indexmap::IndexMap;
use maud::{Markup, html};

use super::details::BuildDetails;
use super::results::{ReportedBuild, ReportedStatus, ReportedTests};
use super::text::{Plain, counted, number};

/// A property of a build by which rows can be filtered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum RowFilter<'a> {
    Failed,
    Warned,
    Untested,
    FailedIn { column: usize },
    Code(&'a str),
}

struct GridPosition {
    column: usize,
    tags: String,
}

pub(super) struct Grid<'a> {
    /// Rows with failures come first, then rows with warnings.
    rows: Vec<&'a [BuildDetails<'a>]>,
    columns: Vec<String>,
    positions: BTreeMap<&'a str, GridPosition>,
    /// How many builds match each filter.
    row_filters: IndexMap<RowFilter<'a>, usize>,
}

/// Variants share the column of their triple, as a large repository has hundreds.
fn without_tags(triple: &str) -> String {
    triple.parse::<Platform>().map_or_else(|_| triple.to_owned(), |platform| platform.untagged().to_string())
}

impl<'a> Grid<'a> {
    /// `entries` are sorted by recipe and version.
    pub(super) fn new(entries: &'a [BuildDetails<'a>]) -> Self {
        let triples: BTreeSet<&str> = entries.iter().map(|entry| &*entry.build.platform).collect();
        let bases: Vec<String> = triples.iter().map(|triple| without_tags(triple)).collect();
        let mut columns = bases.clone();
        columns.sort_by_cached_key(|base| {
            let platform = base.parse::<Platform>().ok().map(|platform| (platform.system(), platform.arch()));
            (platform.is_none(), platform, base.clone())
        });
        columns.dedup();
        let column_of: BTreeMap<&String, usize> = columns.iter().zip(0..).collect();
        let positions = triples.into_iter().zip(&bases).map(|(triple, base)| {
            let tags = triple.strip_prefix(base).unwrap_or(triple).trim_start_matches('-').to_owned();
            (triple, GridPosition { column: column_of[base], tags })
        });
        let positions = positions.collect();

        let name = |entry: &BuildDetails<'a>| (&entry.build.recipe, &entry.build.version);
        let mut rows: Vec<_> = entries.chunk_by(|one, other| name(one) == name(other)).collect();
        rows.sort_by_cached_key(|row| {
            let has_failed = row.iter().any(|entry| entry.build.status == ReportedStatus::Failed);
            Reverse((has_failed, row.iter().any(|entry| entry.build.count(Severity::Warning) > 0)))
        });

        let mut grid = Self { rows, columns, positions, row_filters: IndexMap::new() };
        for entry in entries {
            for row_filter in grid.filters_matching(entry.build) {
                *grid.row_filters.entry(row_filter).or_default() += 1;
            }
        }
        grid.row_filters.sort_keys();
        grid
    }

    fn filters_matching(&self, build: &'a ReportedBuild) -> BTreeSet<RowFilter<'a>> {
        let has_failed = build.status == ReportedStatus::Failed;
        let states = [
            (has_failed, RowFilter::Failed),
            (has_failed, RowFilter::FailedIn { column: self.positions[&*build.platform].column }),
            (build.count(Severity::Warning) > 0, RowFilter::Warned),
            (!has_failed && build.tests == ReportedTests::NotRun, RowFilter::Untested),
        ];
        let codes = build.findings.iter().map(|finding| RowFilter::Code(&finding.code));
        states.into_iter().filter_map(|(holds, row_filter)| holds.then_some(row_filter)).chain(codes).collect()
    }

    pub(super) fn extent(&self) -> String {
        format!("{} on {}", counted(self.rows.len(), "recipe"), counted(self.columns.len(), "platform"))
    }

    /// An option's value is its filter's number, as listed in a row's `data-marks`.
    pub(super) fn filters(&self) -> Markup {
        html! {
            option value="" { "All recipes" }
            @for (index, (row_filter, &count)) in self.row_filters.iter().enumerate() {
                option value=(index) {
                    @match *row_filter {
                        RowFilter::Failed => "Failed",
                        RowFilter::Warned => "With warnings",
                        RowFilter::Untested => "Tests not run",
                        RowFilter::FailedIn { column } => { "Failed on " (Plain(&self.columns[column])) },
                        RowFilter::Code(code) => { "With the finding " (Plain(code)) },
                    }
                    " (" (counted(count, "build")) ")"
                }
            }
        }
    }

    pub(super) fn table(&self) -> Markup {
        html! {
            table {
                thead { tr {
                    th scope="col" { "Recipe" }
                    @for (column, triple) in self.columns.iter().enumerate() {
                        th scope="col" {
                            (Plain(triple))
                            @if let Some(&failed) = self.row_filters.get(&RowFilter::FailedIn { column }) {
                                small { (number(failed)) " failed" }
                            }
                        }
                    }
                } }
                tbody { @for row in &self.rows { (self.row(row)) } }
            }
        }
    }

    fn row(&self, row: &'a [BuildDetails<'a>]) -> Markup {
        let mut cells = vec![Vec::new(); self.columns.len()];
        for entry in row {
            let position = &self.positions[&*entry.build.platform];
            cells[position.column].push((entry, &position.tags));
        }
        let builds = || row.iter().map(|entry| entry.build);
        let row_filters: BTreeSet<RowFilter<'a>> = builds().flat_map(|build| self.filters_matching(build)).collect();
        let row_filters = row_filters
            .iter()
            .filter_map(|row_filter| self.row_filters.get_index_of(row_filter))
            .map(|index| index.to_string());
        let seconds = builds().filter_map(|build| build.seconds).fold(0.0, f64::max);
        let size = builds().filter_map(|build| build.size).max().unwrap_or(0);
        html! {
            tr data-marks=(row_filters.collect::<Vec<_>>().join(" ")) data-seconds=(seconds) data-size=(size) {
                th scope="row" { (Plain(&row[0].build.recipe)) small { (Plain(&row[0].build.version)) } }
                @for cell in cells { td { @for (entry, tags) in cell { (tile(entry, tags)) } } }
            }
        }
    }
}

/// A tile is a single element with lines of text, because a page can have tens of thousands.
fn tile(entry: &BuildDetails<'_>, tags: &str) -> Markup {
    let build = entry.build;
    let (has_failed, warnings) = (build.status == ReportedStatus::Failed, build.count(Severity::Warning));
    let mut lines = vec![build.status.word().to_owned(), tags.to_owned(), entry.figures().join(", ")];
    let counts = [(build.count(Severity::Error), "error"), (warnings, "warning")];
    lines.extend(counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)));
    if build.tests == ReportedTests::Failed || (build.tests == ReportedTests::NotRun && !has_failed) {
        lines.push(build.tests.words().to_owned());
    }
    lines.retain(|line| !line.is_empty());
    let class = if warnings > 0 && !has_failed { "warned" } else { build.status.word() };
    html! { a class=(class) href=[entry.anchor().map(|anchor| format!("#{anchor}"))] { (Plain(&lines.join("\n"))) } }
}
