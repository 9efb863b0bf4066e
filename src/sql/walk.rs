//! Walking a syntax tree through one visitor type.
//!
//! sqlparser compiles its whole walk anew for each visitor and each closure, and a dozen of
//! them add minutes to a release build. Use these in place of its `visit` functions.

use std::ops::ControlFlow;

use sqlparser::ast::{
    Expr, Ident, ObjectName, Query, Select, TableFactor, ValueWithSpan, Visit, VisitMut, Visitor,
    VisitorMut,
};

struct Any<'a, V: ?Sized>(&'a mut V);

/// Passes on the hooks that this crate uses. `$access` is `mut`, or nothing.
macro_rules! forward {
    ($visitor:ident $($access:ident)?) => {
        impl $visitor for Any<'_, dyn $visitor<Break = ()> + '_> {
            type Break = ();
            forward!(@pair pre_visit_query post_visit_query &$($access)? Query);
            forward!(@pair pre_visit_select post_visit_select &$($access)? Select);
            forward!(@pair pre_visit_relation post_visit_relation &$($access)? ObjectName);
            forward!(@pair pre_visit_table_factor post_visit_table_factor &$($access)? TableFactor);
            forward!(@pair pre_visit_expr post_visit_expr &$($access)? Expr);
            forward!(@pair pre_visit_value post_visit_value &$($access)? ValueWithSpan);
            forward!(@pair pre_visit_ident post_visit_ident &$($access)? Ident);
        }
    };
    (@pair $before:ident $after:ident $node:ty) => {
        fn $before(&mut self, node: $node) -> ControlFlow<()> {
            self.0.$before(node)
        }
        fn $after(&mut self, node: $node) -> ControlFlow<()> {
            self.0.$after(node)
        }
    };
}

forward!(Visitor);
forward!(VisitorMut mut);

pub(crate) fn visit(node: &impl Visit, visitor: &mut dyn Visitor<Break = ()>) -> ControlFlow<()> {
    node.visit(&mut Any(visitor))
}

pub(crate) fn visit_mut(
    node: &mut impl VisitMut,
    visitor: &mut dyn VisitorMut<Break = ()>,
) -> ControlFlow<()> {
    node.visit(&mut Any(visitor))
}

/// Calls `each` with every expression, before those inside it.
pub(crate) fn visit_expressions<B>(
    node: &impl Visit,
    each: impl FnMut(&Expr) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let mut visitor = Each { each, flow: ControlFlow::Continue(()) };
    let _ = visit(node, &mut visitor);
    visitor.flow
}

/// Calls `each` with every expression, after those inside it.
pub(crate) fn visit_expressions_mut<B>(
    node: &mut impl VisitMut,
    each: impl FnMut(&mut Expr) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let mut visitor = Each { each, flow: ControlFlow::Continue(()) };
    let _ = visit_mut(node, &mut visitor);
    visitor.flow
}

/// Whether any table that is named passes `test`.
pub(crate) fn any_relation(node: &impl Visit, test: impl FnMut(&ObjectName) -> bool) -> bool {
    struct Test<F>(F);
    impl<F: FnMut(&ObjectName) -> bool> Visitor for Test<F> {
        type Break = ();
        fn pre_visit_relation(&mut self, relation: &ObjectName) -> ControlFlow<()> {
            if self.0(relation) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    }
    visit(node, &mut Test(test)).is_break()
}

struct Each<F, B> {
    each: F,
    flow: ControlFlow<B>,
}

impl<F, B> Each<F, B> {
    fn keep(&mut self, flow: ControlFlow<B>) -> ControlFlow<()> {
        self.flow = flow;
        if self.flow.is_break() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl<F: FnMut(&Expr) -> ControlFlow<B>, B> Visitor for Each<F, B> {
    type Break = ();
    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        let flow = (self.each)(expr);
        self.keep(flow)
    }
}

impl<F: FnMut(&mut Expr) -> ControlFlow<B>, B> VisitorMut for Each<F, B> {
    type Break = ();
    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        let flow = (self.each)(expr);
        self.keep(flow)
    }
}
