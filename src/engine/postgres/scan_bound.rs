//! The most that one scan of a table can read.

use super::bound::Bound;
use super::index_search::IndexSearch;
use super::plan::{Node, after_each};
use super::read_bound::ReadBound;
use super::read_limit::is_only_checks;
use super::stored::{Stored, page_capacity};

/// How many times its expected rows a lookup is taken to find, where nothing can stop it.
const LOOKUP_MARGIN: f64 = 4.0;
/// What a bitmap takes to remember the rows of one page.
const BITMAP_PAGE_BYTES: f64 = 64.0;

impl<'a> ReadBound<'a> {
    /// The searches for a constant whose entries nobody has counted, and the fewest that are live.
    pub(super) fn uncounted_searches(&self) -> Vec<(IndexSearch<'a>, f64, f64)> {
        let of_scan = |scan: &&'a Node| {
            let searches = IndexSearch::of(scan, self.store).into_iter().filter(|search| {
                (search.is_tight() || search.index.is_lossy())
                    && !(search.finds_one_row() || self.is_lookup(search))
                    && search.tried.is_none()
            });
            let with_bounds = |search: IndexSearch<'a>| {
                // Only a count could say how much of the index the count itself reads.
                let likely =
                    search.node.rows * LOOKUP_MARGIN + search.table.dead_rows.unwrap_or(0.0);
                let bytes =
                    search.bytes(self.entries(scan, &search).0.min(likely), self.page_bytes);
                (search, self.rows_found(scan).0, bytes)
            };
            searches.map(with_bounds).collect::<Vec<_>>()
        };
        self.nodes.iter().flat_map(of_scan).collect()
    }

    pub(super) fn of_scan(&self, scan: &'a Node, table: &'a Stored) -> Bound {
        let (page, is_checked) = (self.page_bytes as f64, self.checks_first(scan));
        if scan.is_chosen_pages() {
            let (spans, bytes) = self.premises.spans;
            let scans = self.nodes.iter().filter(|node| node.is_chosen_pages()).count();
            let each =
                if spans == 0 { table.bytes as f64 } else { bytes as f64 / (spans * scans) as f64 };
            let rows = each / page * page_capacity(self.page_bytes) as f64;
            return Bound { each, rows, ..Bound::default() };
        }
        let searches = IndexSearch::of(scan, self.store);
        let (whole, most_rows) = (table.bytes as f64, table.most_rows(self.page_bytes));
        if scan.kind == "Tid Scan" && !scan.fetches_a_list() {
            return Bound { each: scan.rows * page, rows: scan.rows, ..Bound::default() };
        }
        // A user's own sample may pass any number of pages and take no row.
        if searches.is_empty() && is_checked && !matches!(&*scan.kind, "Sample Scan" | "Tid Scan") {
            let between_checks = whole.min(page) + whole * table.dead_share(self.page_bytes);
            return Bound { between_checks, rows: most_rows, ..Bound::default() };
        }
        if searches.is_empty() {
            return Bound { each: whole, rows: most_rows, ..Bound::default() };
        }

        let is_bitmap = scan.index.is_none();
        let is_stopped = is_checked && !self.may_drop_rows_unchecked(scan, &searches);
        let (mut in_indexes, mut reaches) = (0.0, Vec::new());
        for search in &searches {
            let (entries, dead) = self.entries(scan, search);
            // A bitmap is filled before its first row is checked.
            let passed = if is_stopped && !is_bitmap { dead } else { entries };
            let (pages, rows) = search.reach(entries, self.page_bytes);
            in_indexes += search.bytes(passed, self.page_bytes);
            if search.index.is_lossy() {
                // Its condition is tested again on each row, before any check.
                in_indexes += self.out_of_line.bytes(search.node, Some(table), rows);
            }
            reaches.push((search.node, [if is_stopped { dead } else { pages }, rows]));
        }
        let [visits, rows] = together(scan, &reaches);
        let visited = if is_bitmap { whole.min(visits * page) } else { visits * page };
        let (each, between_checks) = match is_stopped {
            true => (in_indexes, visited + whole.min(page)),
            false => (in_indexes + visited, 0.0),
        };
        Bound { each, between_checks, rows: rows.min(most_rows), ..Bound::default() }
    }

    /// Whether a scan may visit live rows that fail its searches' own conditions. Two bitmaps that
    /// are too large for their memory do, since they then agree only on pages.
    fn may_drop_rows_unchecked(&self, scan: &Node, searches: &[IndexSearch<'_>]) -> bool {
        let intersects = scan.own_nodes().iter().any(|node| node.kind == "BitmapAnd");
        let overflows = |search: &IndexSearch<'_>| {
            let pages = (search.table.bytes / self.page_bytes) as f64;
            pages.min(self.entries(scan, search).0) * BITMAP_PAGE_BYTES
                > self.premises.bitmap_bytes as f64
        };
        searches.iter().any(|search| search.index.is_lossy() || intersects && overflows(search))
    }

    /// The most entries that a search gives, and the most of those whose rows are dead.
    fn entries(&self, scan: &Node, search: &IndexSearch<'_>) -> (f64, f64) {
        let most = search.most_entries(self.page_bytes);
        if search.finds_one_row() {
            return (most.min(1.0), 0.0);
        }
        let expected = search.node.rows * LOOKUP_MARGIN;
        if self.premises.trusts_lookups && !search.table.open && !self.checks_first(scan) {
            // The rows that a filter drops show only in the cost, which is about 1 for a page.
            return (most.min(expected.max(search.node.cost)), 0.0);
        }
        if self.is_lookup(search) {
            // No count can say how many of a key's rows are dead, so they are taken to be as many
            // for each live one as in the whole table.
            let dead = search.table.dead_rows.unwrap_or(0.0);
            let live = search.table.rows(search.table.bytes / self.page_bytes).unwrap_or(0.0);
            let dead = dead.min(search.node.rows * dead / live.max(1.0)).floor();
            return (
                if self.premises.trusts_lookups { most.min(expected + dead) } else { most },
                dead,
            );
        }
        let (least_live, most_live) = self.rows_found(scan);
        let dead = search.table.most_dead_rows(self.page_bytes);
        let dead = if self.premises.trusts_lookups && !search.table.open {
            dead.min(expected)
        } else {
            dead
        };
        let uncounted = if search.index.is_lossy() { most } else { most.min(most_live + dead) };
        let entries = search.tried.flatten().map_or(uncounted, |tried| tried.entries);
        (entries, dead.min(entries - least_live).max(0.0))
    }

    /// The fewest and the most live rows that a scan's searches find.
    fn rows_found(&self, scan: &Node) -> (f64, f64) {
        let scans = self.plan.scans();
        let is_own = scans.iter().any(|own| std::ptr::eq(*own, scan));
        let is_all = scan.filter.as_deref().is_none_or(is_only_checks)
            && scan.own_nodes().iter().all(|node| node.kind != "BitmapAnd");
        let (least, most) = self.premises.rows_found;
        let is_alone = is_own && scans.len() == 1 && scan.own_nodes().len() <= 2;
        let most = most.filter(|_| is_own && is_all).map_or(f64::INFINITY, |most| most as f64);
        (if is_alone { least as f64 } else { 0.0 }, most)
    }

    /// Whether what it searches for is known only as the statement runs.
    fn is_lookup(&self, search: &IndexSearch<'_>) -> bool {
        let condition = search.condition().replace('"', "");
        let is_parameter = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
        after_each(&condition, "$").any(is_parameter)
            || ["SubPlan", "InitPlan"].iter().any(|name| condition.contains(name))
            || self.names_other_than(&[search.alias].into(), &condition)
    }
}

/// The most visits and rows of a node's searches together, from those of each. A row that two
/// indexes must both find is among those of the one that finds fewer.
fn together(node: &Node, reaches: &[(&Node, [f64; 2])]) -> [f64; 2] {
    if let Some((_, own)) = reaches.iter().find(|(search, _)| std::ptr::eq(*search, node)) {
        return *own;
    }
    let join = if node.kind == "BitmapAnd" { f64::min } else { |a, b| a + b };
    let inputs = node.children.iter().filter(|child| !child.is_subquery());
    let each = inputs.map(|input| together(input, reaches));
    each.reduce(|a, b| [join(a[0], b[0]), join(a[1], b[1])]).unwrap_or([f64::INFINITY; 2])
}
