//! Reading files and text as people save them.
