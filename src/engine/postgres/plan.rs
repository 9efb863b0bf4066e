//! A query plan, as EXPLAIN gives it.

use serde::Deserialize;

use super::statement_parts::SPANS_ALIAS;

/// The kinds of node that a SELECT gets from Postgres itself.
const BUILT_IN: &str = "Aggregate,Append,Bitmap Heap Scan,Bitmap Index Scan,BitmapAnd,BitmapOr,\
    CTE Scan,Foreign Scan,Function Scan,Gather,Gather Merge,Group,Hash,Hash Join,Incremental Sort,\
    Index Only Scan,Index Scan,Limit,Materialize,Memoize,Merge Append,Merge Join,Nested Loop,\
    ProjectSet,Recursive Union,Result,Sample Scan,Seq Scan,SetOp,Sort,Subquery Scan,\
    Table Function Scan,Tid Range Scan,Tid Scan,Unique,Values Scan,WindowAgg,WorkTable Scan";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    #[serde(rename = "Node Type")]
    pub(super) kind: String,
    #[serde(rename = "Parent Relationship")]
    pub(super) relationship: String,
    #[serde(rename = "Join Type")]
    pub(super) join: Option<String>,
    #[serde(rename = "Subplan Name")]
    pub(super) subplan: String,
    #[serde(rename = "Schema")]
    schema: Option<String>,
    #[serde(rename = "Relation Name")]
    relation: Option<String>,
    #[serde(rename = "Alias")]
    pub(super) alias: Option<String>,
    #[serde(rename = "Inner Unique")]
    pub(super) inner_is_unique: bool,
    #[serde(rename = "Strategy")]
    pub(super) strategy: String,
    #[serde(
        rename = "Hash Cond",
        alias = "Merge Cond",
        alias = "TID Cond",
        alias = "Repeatable Seed",
        alias = "Function Call"
    )]
    other_expression: Option<String>,
    #[serde(rename = "Sort Key", alias = "Group Key")]
    keys: Vec<String>,
    #[serde(rename = "CTE Name")]
    pub(super) cte: Option<String>,
    #[serde(rename = "Index Name")]
    pub(super) index: Option<String>,
    #[serde(rename = "Index Cond")]
    pub(super) index_condition: Option<String>,
    #[serde(rename = "Filter")]
    pub(super) filter: Option<String>,
    #[serde(rename = "Join Filter")]
    pub(super) join_filter: Option<String>,
    #[serde(rename = "One-Time Filter")]
    gate: Option<String>,
    #[serde(rename = "Output")]
    pub(super) output: Vec<String>,
    #[serde(rename = "Remote SQL")]
    pub(super) remote_sql: Option<String>,
    #[serde(rename = "Plan Rows")]
    pub(super) rows: f64,
    #[serde(rename = "Plan Width")]
    pub(super) width: f64,
    #[serde(rename = "Startup Cost")]
    first_row_cost: f64,
    #[serde(rename = "Total Cost")]
    pub(super) cost: f64,
    #[serde(rename = "Plans")]
    pub(super) children: Vec<Node>,
}

impl Node {
    /// This node and all below it.
    pub(super) fn nodes(&self) -> Vec<&Self> {
        self.walk(|_| true)
    }

    /// Those that give the plan's own rows, and not a subquery's.
    pub(super) fn own_nodes(&self) -> Vec<&Self> {
        self.walk(|child| !child.is_subquery())
    }

    /// The scans among those.
    pub(super) fn scans(&self) -> Vec<&Self> {
        let mut nodes = self.own_nodes();
        nodes.retain(|node| node.relation.is_some() || node.is_foreign());
        nodes
    }

    fn walk(&self, enters: impl Fn(&Self) -> bool) -> Vec<&Self> {
        let (mut nodes, mut waiting) = (Vec::new(), vec![self]);
        while let Some(node) = waiting.pop() {
            nodes.push(node);
            waiting.extend(node.children.iter().rev().filter(|child| enters(child)));
        }
        nodes
    }

    pub(super) fn input(&self, side: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.relationship == side)
    }

    pub(super) fn table(&self) -> Option<(String, String)> {
        self.schema.clone().zip(self.relation.clone())
    }

    pub(super) fn is_subquery(&self) -> bool {
        matches!(&*self.relationship, "SubPlan" | "InitPlan")
    }

    pub(super) fn is_built_in(&self) -> bool {
        BUILT_IN.split(',').any(|kind| kind == self.kind)
    }

    /// The text of each expression that it works out. An output that is just passed on is none.
    pub(super) fn expressions(&self) -> impl Iterator<Item = &str> {
        // A plan writes it out again, in more brackets and perhaps with a sort's direction.
        fn bare(text: &str) -> &str {
            let text = text.trim_end_matches(" NULLS FIRST").trim_end_matches(" NULLS LAST");
            text.trim_end_matches(" DESC").trim_matches(['(', ')'])
        }
        let is_new = |text: &&String| {
            let mut below = self.children.iter().flat_map(|child| &child.output);
            text.contains('(') && !below.any(|output| bare(output) == bare(text))
        };
        let keys = self.keys.iter().filter(move |key| !key.contains('(') || is_new(key));
        let outputs = self.output.iter().filter(is_new);
        let conditions = [
            &self.filter,
            &self.join_filter,
            &self.index_condition,
            &self.other_expression,
            &self.gate,
        ];
        conditions.into_iter().flatten().chain(keys).chain(outputs).map(String::as_str)
    }

    /// Whether the planner has seen that it need not run.
    pub(super) fn is_skipped(&self) -> bool {
        self.gate.as_deref() == Some("false")
    }

    pub(super) fn is_foreign(&self) -> bool {
        self.kind == "Foreign Scan"
    }

    /// Whether the planner has seen that its input is empty, and nothing makes a row out of none.
    pub(super) fn gives_nothing(&self) -> bool {
        let mut inputs = self.children.iter().filter(|child| !child.is_subquery());
        match &*self.kind {
            _ if self.is_skipped() => true,
            _ if !self.is_built_in() => false,
            "Aggregate" => false,
            "Append" | "Merge Append" => inputs.all(Self::gives_nothing),
            _ => inputs.any(Self::gives_nothing),
        }
    }

    /// Whether a condition or an output, here or below, calls a function of this name.
    pub(super) fn calls(&self, name: &str) -> bool {
        self.nodes().iter().any(|node| node.itself_calls(name))
    }

    pub(super) fn itself_calls(&self, name: &str) -> bool {
        let is_call = |rest: &str| rest.trim_start_matches('"').starts_with('(');
        let texts = [&self.filter, &self.join_filter, &self.other_expression];
        let mut texts = texts.into_iter().flatten().chain(&self.output);
        texts.any(|text| after_each(text, name).any(is_call))
    }

    /// Whether its filter tests something computed, of which there are no statistics.
    pub(super) fn filters_by_an_expression(&self) -> bool {
        let mut after_brackets = self.filter.iter().flat_map(|text| text.split(") ").skip(1));
        after_brackets.any(|rest| !rest.starts_with("AND ") && !rest.starts_with("OR "))
    }

    /// Whether it reads the pages that a probe chose.
    pub(super) fn is_chosen_pages(&self) -> bool {
        let remote = self.remote_sql.as_ref().is_some_and(|sql| sql.contains("ctid >="));
        let is_ours = self.other_expression.as_ref().is_some_and(|text| text.contains(SPANS_ALIAS));
        remote || is_ours && matches!(&*self.kind, "Tid Range Scan" | "Sample Scan")
    }

    /// Whether it fetches rows by addresses whose number is known only as it runs.
    pub(super) fn fetches_a_list(&self) -> bool {
        let mut lists = self.other_expression.iter().flat_map(|text| after_each(text, "ANY ("));
        self.kind == "Tid Scan" && lists.any(|list| !list.starts_with('\''))
    }

    /// A node with only the condition that a join works out for each of its inner rows.
    pub(super) fn inner_test(&self) -> Self {
        let is_hashed = self.kind == "Hash Join";
        let test = if is_hashed { &self.other_expression } else { &self.join_filter };
        Self { filter: test.clone(), ..Self::default() }
    }

    /// Whether it compares its rows with each other once it has them all.
    pub(super) fn sorts(&self) -> bool {
        let sorts = |text: &str| text.contains("(DISTINCT ") || text.contains(" ORDER BY ");
        self.kind.ends_with("Sort") || self.kind == "Aggregate" && self.expressions().any(sorts)
    }

    /// Whether a child runs once, however many rows this node handles.
    pub(super) fn keeps(&self, child: &Self) -> bool {
        match &*child.relationship {
            "InitPlan" => true,
            "SubPlan" => self.names("hashed", child),
            _ => matches!(&*child.kind, "Hash" | "Materialize"),
        }
    }

    /// The children that will run. Postgres 13 shows two ways to run an EXISTS, and takes the
    /// cheaper for the rows that it expects. Where that is a close call, both are counted.
    pub(super) fn running(&self) -> impl Iterator<Item = &Self> {
        const CLEARLY: f64 = 2.0;
        let loser = |(at, pair): (usize, &[Self])| {
            let [looped, hashed] = pair else { return None };
            let words = format!("alternatives: {} or hashed", looped.subplan);
            let rest = (looped.cost - looped.first_row_cost) / looped.rows.max(1.0);
            let looping = self.rows * (looped.first_row_cost + rest);
            if !(looped.is_subquery() && self.names(&words, hashed)) {
                None
            } else if self.rows <= 1.0 || looping * CLEARLY < hashed.cost {
                Some(at + 1)
            } else {
                (hashed.cost * CLEARLY < looping).then_some(at)
            }
        };
        let losers: Vec<_> = self.children.windows(2).enumerate().filter_map(loser).collect();
        let children = self.children.iter().enumerate();
        children.filter(move |(at, _)| !losers.contains(at)).map(|(_, child)| child)
    }

    /// Whether an expression of this node has a subplan's name after these words.
    fn names(&self, words: &str, child: &Self) -> bool {
        let phrase = format!("{words} {}", child.subplan);
        self.expressions().any(|text| after_each(text, &phrase).next().is_some())
    }
}

/// What follows each place where `words` stand in a plan's text, other than inside a longer word.
pub(super) fn after_each<'a>(text: &'a str, words: &'a str) -> impl Iterator<Item = &'a str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(words).filter_map(move |(at, _)| {
        let rest = &text[at + words.len()..];
        let is_glued = words.starts_with(in_word) && text[..at].ends_with(in_word)
            || words.ends_with(in_word) && rest.starts_with(in_word);
        (!is_glued).then_some(rest)
    })
}
