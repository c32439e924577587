//! Agent files and team files, in and out.
