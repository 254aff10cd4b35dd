//! sycl
