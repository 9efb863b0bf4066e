//! Questions that span tables too large for the budget, on both engines.

mod coverage;
mod shapes;
