//! onemkl
