//! The arithmetic of the fidelity score.
